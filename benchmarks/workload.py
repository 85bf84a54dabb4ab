"""What both sides of the benchmark do: write distinct data, read it back, and compare."""

SIZES = (64, 256)
IN_FLIGHT = 16
TRANSFERS_PER_ROUND = 256
ROUNDS = 8
TRANSACTIONS = 2 * TRANSFERS_PER_ROUND * ROUNDS
