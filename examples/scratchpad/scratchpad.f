// Scratchpad UPLI Completer. Top module: scratchpad.
// Paths are relative to this file.
+incdir+include

// Channel ends
rtl/sp_rx_queue.v
rtl/sp_tx_credits.v

// Storage and top level
rtl/sp_mem.v
rtl/scratchpad.v
