/// What the stages of `ual_completer` hand to each other.
package ual_completer_pkg;

  typedef enum logic [1:0] {
    AccessNone,  // Messages and vendor commands.
    AccessRead,
    AccessWrite,
    AccessAtomic
  } access_e;

  /// The fields that all beats of a Response share.
  typedef struct packed {
    logic [1:0]  vc;
    logic [9:0]  src_id;
    logic [9:0]  dst_id;
    logic [10:0] tag;
    logic [3:0]  status;
    logic [1:0]  last_offset;  // Beats - 1.
  } header_t;

  /// A decoded Request. It is carried out in steps, one for each beat that it brings or reads.
  typedef struct packed {
    access_e     access;
    logic        has_data;
    logic        on_rd_rsp;  // Else it is answered on WrRsp.
    logic [1:0]  last_step;
    logic [25:0] block;      // The first 64-byte block, counted from the start of the memory.
    logic [3:0]  dword;      // The first doubleword in that block.
    logic [5:0]  len;
    logic [7:0]  attr;
    logic [4:0]  op_type;
    logic [1:0]  op_size;
    logic [1:0]  vc;         // With `pool`, the credit that paid for the Request.
    logic        pool;
    header_t     response;
  } job_t;

  /// A checked OrigData beat.
  typedef struct packed {
    logic [1:0]   vc;
    logic         pool;
    logic         poisoned;
    logic [63:0]  byte_en;
    logic [511:0] data;
  } beat_t;

endpackage
