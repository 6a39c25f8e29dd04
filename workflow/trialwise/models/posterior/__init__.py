"""What is reported of a fit: effects, participants, curves, checks and comparisons."""
