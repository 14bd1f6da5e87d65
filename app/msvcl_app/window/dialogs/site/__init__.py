"""The Site menu's windows."""
