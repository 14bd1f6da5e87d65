"""Label tables, read as spreadsheets really save them."""
