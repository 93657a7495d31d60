"""The layers, optimiser, training loop and storage that the neural networks share."""
