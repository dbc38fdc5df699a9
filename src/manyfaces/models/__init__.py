"""Model folders: their format, running their graphs, and the embedded ones."""
