"""Turns records into pages, pictures and exports. Nothing here runs a model."""
