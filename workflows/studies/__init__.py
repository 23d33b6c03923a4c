"""Start, run and follow studies."""
