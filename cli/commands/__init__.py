"""What each command does. Its arguments are in `cli.options`."""
