"""One training loop, and a recipe for each system. Needs the `train` extra."""
