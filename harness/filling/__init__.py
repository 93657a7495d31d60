"""Checks models on known values, chooses one, and has it complete a user's data."""
