"""Every figure of the section on speed in docs/results.md. Run nothing else on the machine meanwhile."""
