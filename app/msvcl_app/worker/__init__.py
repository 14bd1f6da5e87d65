"""The process that runs the model, and the window's side of it."""
