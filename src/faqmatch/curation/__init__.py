"""What helps an admin to improve a knowledge base: traffic, the inbox, test questions and the health check."""
