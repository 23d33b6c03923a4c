"""The search of one picture: which tiles are run at which scale, and how their boxes are merged."""
