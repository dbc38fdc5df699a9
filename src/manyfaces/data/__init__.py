"""Importers for face data sets, and the stores that training reads."""
