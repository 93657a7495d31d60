"""Images: their class, and how they are read from files, filled and written back."""
