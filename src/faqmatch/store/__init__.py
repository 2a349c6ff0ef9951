"""The database holds all lasting state. It is SQLite for one process, and PostgreSQL for replicas."""
