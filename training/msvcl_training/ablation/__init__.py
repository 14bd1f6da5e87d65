"""The paper's experiments: a grid of methods, label fractions and seeds at equal budgets."""
