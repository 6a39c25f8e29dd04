"""What a model is made of: curves, links, formulas and priors."""
