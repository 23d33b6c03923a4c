"""SQLite for one machine and PostgreSQL for several, behind the same methods."""
