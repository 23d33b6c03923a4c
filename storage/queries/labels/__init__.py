"""Labels as they are imported, audited, exported and trained on."""
