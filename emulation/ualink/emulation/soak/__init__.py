"""Reads and writes through a bit-exact pod whose links lose flits, all checked end to end."""
