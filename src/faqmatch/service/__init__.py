"""The front door. Every way in, whether HTTP, the command line or Python, calls this package."""
