"""Other ways to generalise across vendors. Each wraps a supervised task, and is a task itself."""
