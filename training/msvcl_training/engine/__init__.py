"""What every stage shares: the run folder, the picture cache and the one loop."""
