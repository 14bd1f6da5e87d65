"""The `msvcl-train` command."""
