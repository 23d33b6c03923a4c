"""Files in, and pixels out."""
