"""The SQLite file that keeps headers, the model's results and readings."""
