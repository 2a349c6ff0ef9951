"""Matches a question to the right FAQ answer, or says that none fits."""
