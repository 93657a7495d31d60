"""What inpainting means for series: their corruptions, their metrics and their figure."""
