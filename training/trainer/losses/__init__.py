"""What a network is asked to get right, and which of its cells answer for which person."""
