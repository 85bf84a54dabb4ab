"""What this machine gives a process to work with."""

import os

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
YOUNG_OBJECTS = 50_000
"""Before the collector looks for cycles. Beats, flits and records make few."""
