"""Judges of protected traffic."""
