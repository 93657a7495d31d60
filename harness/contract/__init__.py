"""What a plugin author reads: the three interfaces, and all that passes through them."""
