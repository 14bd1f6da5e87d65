"""Vendor styles: CycleGANs, the blended pool, and how well they work."""
