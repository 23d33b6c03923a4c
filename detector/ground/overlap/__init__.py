"""Check photos against their overlap, and find who is in several."""
