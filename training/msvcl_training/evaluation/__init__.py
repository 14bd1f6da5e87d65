"""How good a model is: figures, their intervals, and the report."""
