"""Training a network. Only the recipe and the outcome import without torch."""
