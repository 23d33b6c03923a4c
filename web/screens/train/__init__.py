"""The Train and All models pages."""
