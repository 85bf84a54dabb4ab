"""How each simulator compiles a design, and how it is started on one case."""
