"""What several families of models share. This level needs NumPy only, and `neural` needs torch."""
