"""The loop at a site: readings become data, data a model, and a person activates it."""
