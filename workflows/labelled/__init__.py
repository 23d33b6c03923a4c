"""Labelled pictures, from verdicts or from disk, for training and for comparing."""
