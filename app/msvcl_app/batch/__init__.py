"""`msvcl analyze`: many exams, no window."""
