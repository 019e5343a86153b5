"""History, journal and ledger, in SQLite or PostgreSQL."""
