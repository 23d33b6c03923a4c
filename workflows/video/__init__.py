"""A camera's recordings along the time of day: the player, zones, events and clips."""
