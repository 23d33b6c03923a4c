"""Studies: which training choices matter, from a grid of short trainings over several seeds."""
