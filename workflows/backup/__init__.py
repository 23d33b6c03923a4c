"""Back a data folder up, restore it, and check it."""
