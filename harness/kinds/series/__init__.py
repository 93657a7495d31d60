"""Series: tables whose rows are in time order."""
