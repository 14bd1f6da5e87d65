"""Data sets: reading, checking and splitting them. docs/data-format.md describes the files."""
