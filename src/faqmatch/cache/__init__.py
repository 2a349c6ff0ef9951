"""Word similarities, kept in the process and in Redis. A cache only: no result depends on it."""
