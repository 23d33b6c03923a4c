"""Each kind of detector, cut down to people. Everything here imports torch."""
