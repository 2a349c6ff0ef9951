"""What customers ask and say: traffic, masking, the inbox and labelled queries."""
