"""Proposals, the verdicts on them, and the boxes and tracks that follow."""
