"""Two models on the same cases, or one model against what its card promises."""
