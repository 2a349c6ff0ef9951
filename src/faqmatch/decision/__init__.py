"""From `Evidence` to a `Decision`. Serving, evaluation and training share it, and it knows of no snapshot or model."""
