"""How well a model finds the people of labelled pictures."""
