"""What a run reached: functional bins, and the lines of the RTL."""
