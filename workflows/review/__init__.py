"""The main job: what a reviewer is shown next, and what they make of it."""
