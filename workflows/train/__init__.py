"""Train a model, set it against the old one, and put it to use."""
