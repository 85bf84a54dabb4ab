"""The `ualink` command: argument parsing and printing, with one module for each command."""
