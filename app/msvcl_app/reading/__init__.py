"""What the reader decides about an exam, as plain values and pure edits. No Qt."""
