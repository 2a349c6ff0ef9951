"""Which models a knowledge base gets, and loading them."""
