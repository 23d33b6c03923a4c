"""Every query. Each takes a connection, so that its caller chooses the transaction."""
