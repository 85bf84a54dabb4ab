/// What the parts of `ual_originator` pass between them.
/// A device's *command* is cut into *pieces*, and each piece leaves as one Request.
package ual_originator_pkg;

  /// A command as the device gives it; `ual_originator` documents the members.
  typedef struct packed {
    logic [5:0]  cmd;
    logic [9:0]  dst;
    logic [56:0] addr;
    logic [11:0] size;       // Bytes - 1.
    logic [1:0]  num_beats;
    logic [1:0]  vc;
    logic [1:0]  asi;
    logic [7:0]  attr;
    logic [7:0]  meta_data;
  } command_t;

  /// The bytes that a piece wants from its Read Response, and where the device wants them.
  typedef struct packed {
    logic [7:0]  first;     // Both count from the start of the 256-byte region.
    logic [7:0]  last;
    logic [11:0] position;  // Of `first`, from the start of the command.
  } span_t;

  /// A Request that still lacks its tag and credits.
  typedef struct packed {
    logic [5:0]  cmd;
    logic [9:0]  dst;
    logic [56:0] addr;
    logic [5:0]  len;
    logic [1:0]  num_beats;
    logic [1:0]  vc;
    logic [1:0]  asi;
    logic [7:0]  attr;
    logic [7:0]  meta_data;
    span_t       span;
  } piece_t;

  typedef struct packed {
    logic [63:0]  byte_en;
    logic [511:0] data;
  } beat_t;

  /// What is remembered of an open Request.
  typedef struct packed {
    logic [1:0]  port_id;
    logic        on_rd_rsp;  // The channels that may answer it: both, if the vendor decides.
    logic        on_wr_rsp;
    logic        sized;      // `span` tells how many beats will come; otherwise RdRspLast does.
    span_t       span;
    logic [63:0] lanes;      // Lanes of `span` that mean something: fewer only for an AtomicR.
  } request_t;

  /// The part of a Response beat that decides which Request it answers.
  typedef struct packed {
    logic        vld;
    logic [1:0]  port_id;
    logic [9:0]  dst;
    logic [10:0] tag;
  } claim_t;

  /// News of one piece for its command.
  typedef struct packed {
    logic       vld;
    logic       closes;     // Nothing more will be heard of the piece.
    logic       abandoned;  // Ended here and not by a Response, so `status` means nothing.
    logic [3:0] status;
    logic       poisoned;
  } outcome_t;

  localparam outcome_t Abandoned = '{vld: 1'b1, closes: 1'b1, abandoned: 1'b1, default: '0};

  /// Commands that are byte ranges to be split. All others pass through as one Request.
  function automatic logic is_transfer(logic [5:0] cmd);
    return cmd inside {ual_upli_pkg::CmdRead, ual_upli_pkg::CmdWrite};
  endfunction

  /// Lanes `low` to `high`, both included.
  function automatic logic [63:0] lane_range(logic [5:0] low, logic [5:0] high);
    return ({64{1'b1}} << low) & ({64{1'b1}} >> ~high);
  endfunction

endpackage
