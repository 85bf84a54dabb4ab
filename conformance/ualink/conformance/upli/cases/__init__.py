"""Cases for UPLI: those for any design, then those for a Completer and for an Originator."""
