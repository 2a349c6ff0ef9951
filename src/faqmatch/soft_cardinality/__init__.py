"""Text similarity by soft cardinality, after Jimenez, Becerra and Gelbukh (2013)."""
