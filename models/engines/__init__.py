"""What runs a network on this machine's processor or card."""
