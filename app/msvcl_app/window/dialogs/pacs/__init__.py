"""The PACS menu's dialogs."""
