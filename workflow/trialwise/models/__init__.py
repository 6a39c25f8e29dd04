"""Learning models, from settings and trials to tables."""
