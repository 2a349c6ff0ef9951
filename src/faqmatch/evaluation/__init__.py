"""How well a knowledge base answers: figures, failures, thresholds and reports."""
