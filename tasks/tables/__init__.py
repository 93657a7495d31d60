"""What inpainting means for tables: their corruptions, their metrics and their figure."""
