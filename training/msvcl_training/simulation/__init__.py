"""Made-up calcifications, and what is mistaken for them, on real tissue."""
