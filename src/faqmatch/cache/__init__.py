"""Costly results, kept in the process and in Redis. These are only caches: no answer depends on them."""
