"""Posture and facing, from a pose network's keypoints."""
