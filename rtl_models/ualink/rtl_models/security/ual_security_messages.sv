/// The KeyRollMSGs and answers that this port owes its peers: a queue for each stream.
module ual_security_messages
  import ual_security_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  id_t         accelerator_id_i,
  /// Queues a message to `peer_i`, or an answer to its message with that tag and VC.
  input  id_t         peer_i,
  input  roll_t       ask_i,
  input  roll_t       answer_i,
  input  logic [10:0] tag_i,
  input  logic [1:0]  vc_i,
  /// The oldest of each stream, or NoRoll.
  output roll_t       roll_o[3],
  output beat_t       beat_o[3],
  input  logic [2:0]  pop_i
);
  typedef struct packed {
    roll_t       roll;
    id_t         peer;
    logic [10:0] tag;
    logic [1:0]  vc;
  } note_t;

  logic [2:0] push;

  assign push[Req] = ask_i != NoRoll;
  assign push[Rd]  = answer_i == RollRd;
  assign push[Wr]  = answer_i == RollReq || answer_i == RollWr;

  for (genvar s = 0; s < 3; s++) begin : gen_stream
    note_t pushed, note;
    logic empty, unused_full;
    logic [11:0] unused_count;

    assign pushed = s == Req ? {ask_i, peer_i, RollTags, ask_i, 2'd0}
                             : {answer_i, peer_i, tag_i, vc_i};

    // Room for a swap in each direction with every peer.
    ual_fifo #(.Width($bits(note_t)), .Depth(2048)) u_fifo (
      .clk_i, .rst_ni, .flush_i(1'b0), .push_i(push[s]), .data_i(pushed), .pop_i(pop_i[s]),
      .data_o(note), .empty_o(empty), .full_o(unused_full), .count_o(unused_count)
    );

    assign roll_o[s] = empty ? NoRoll : note.roll;
    assign beat_o[s] = '{
      vc: note.vc, src: accelerator_id_i, dst: note.peer, tag: note.tag, last: s != Wr,
      cmd: s == Req ? ual_upli_pkg::CmdMessage : 6'd0, meta_data: s == Req ? 8'(note.roll) : 8'd0,
      byte_en: {64{s == Req}}, default: '0
    };
  end
endmodule
