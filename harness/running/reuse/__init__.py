"""Decides when a stored fit or record may stand for a new one, and stores the fits."""
