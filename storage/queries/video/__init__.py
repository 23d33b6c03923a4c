"""Recordings, their cameras and zones, and who is in them when."""
