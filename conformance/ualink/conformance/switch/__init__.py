"""The environment, bench and cases for the core of a Switch."""
