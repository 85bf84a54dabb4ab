"""Cases for a Switch with our reduction engine."""
