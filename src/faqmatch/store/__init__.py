"""The database, which is the only truth: SQLite for one process, PostgreSQL for replicas."""
