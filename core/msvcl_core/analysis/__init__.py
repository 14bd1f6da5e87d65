"""A model folder and an exam in, findings out."""
