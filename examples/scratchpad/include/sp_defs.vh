// UPLI encodings (UALink 200 Rev 1.0, tables 2-6, 2-7, 2-9 and 2-12).
`ifndef SP_DEFS_VH
`define SP_DEFS_VH

`define SP_CMD_READ         6'h03
`define SP_CMD_WRITE        6'h28
`define SP_CMD_WRITE_FULL   6'h29
`define SP_CMD_MESSAGE      6'h2A
`define SP_CMD_ATOMIC_R     6'h30
`define SP_CMD_ATOMIC_NR    6'h32

// The only predefined message that is answered on the read channel.
`define SP_MSG_KEYROLL_RD   8'h02

`define SP_STS_OKAY         4'h0
`define SP_STS_TARGET_ABORT 4'h2
`define SP_STS_DECODE_ERROR 4'h3

`endif
