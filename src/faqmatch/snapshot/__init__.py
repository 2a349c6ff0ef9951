"""One revision of a knowledge base as arrays: a base segment, a small delta, and saving and mapping them."""
