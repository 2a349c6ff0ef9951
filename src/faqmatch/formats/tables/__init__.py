"""CSV, TSV and xlsx: a file becomes grids of cells, and each row of a grid becomes a record."""
