"""The commands, one module to a menu."""
