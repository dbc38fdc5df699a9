"""Measures models and labelled sets of faces, and writes the reports. It needs the `evaluate` extra."""
