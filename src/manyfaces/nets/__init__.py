"""The PyTorch networks, and their export to model folders. Needs the `train` extra."""
