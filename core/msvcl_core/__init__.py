"""Reading and analysing mammograms, without a window."""
