"""Jobs, and each file's way from its path to stored proposals. Doing it twice stores it once."""
