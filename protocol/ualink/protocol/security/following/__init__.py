"""Reads protected traffic from the side, with its keys. It sends nothing and stops nothing."""
