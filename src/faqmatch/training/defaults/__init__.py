"""Trains what the package ships: the verifiers' adapters, and the weights of the decision."""
