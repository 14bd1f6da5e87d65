"""The `msvcl` command: the reading window and batch analysis."""
