"""How well a knowledge base answers: figures, thresholds, reports, and the fitting of the shipped weights."""
