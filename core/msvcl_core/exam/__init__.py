"""What an exam is, as plain values."""
