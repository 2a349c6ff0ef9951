"""Merging what a source says with what people have edited, whole or not at all."""
