"""Exchange with a PACS. Only `menus` and the dialogs use Qt."""
