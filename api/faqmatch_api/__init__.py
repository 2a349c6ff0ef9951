"""The ways in: HTTP routes, the admin page and the command line."""
