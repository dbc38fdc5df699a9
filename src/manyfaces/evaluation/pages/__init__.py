"""The page of each kind of report, made from its figures."""
