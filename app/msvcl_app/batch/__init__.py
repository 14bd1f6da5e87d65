"""`msvcl analyze` and `msvcl readings`: many exams, no window."""
