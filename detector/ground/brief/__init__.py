"""What a ground team is handed: map files and the report."""
