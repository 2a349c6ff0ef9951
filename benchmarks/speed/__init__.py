"""Every figure of docs/speed.md. Run nothing else on the machine meanwhile."""
