"""From a query to the entry that answers it. `pipeline.match` reads top to bottom; nothing here does I/O."""
