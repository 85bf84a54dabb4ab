"""What runs inside the simulator, whatever the layer: the clock, the hooks, and one case."""
