"""Labelled data sets, and training, scoring and studying models on them."""
