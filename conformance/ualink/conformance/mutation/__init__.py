"""Measures the suite against bugs that nobody chose."""
