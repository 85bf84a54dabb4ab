/// Takes the Requests of one home, and gives each a slot until it is answered.
///
/// A Req credit stands for a slot. Every slot has room for four beats, so OrigData credits go
/// straight back. Slots are used in rotation, which spreads the tags that timeouts take out of use.
module ual_reduction_intake
  import ual_reduction_pkg::*;
  import ual_upli_pkg::*;
#(
  parameter int unsigned Slots = 64
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  home_t                 home_i,
  input  logic                  may_credit_i,
  input  req_t                  req_i,
  input  orig_data_t            orig_data_i,
  output credit_t               req_credit_o,
  output credit_t               orig_data_credit_o,
  /// `req_i` is answered on RdRsp.
  input  logic                  is_read_i,
  /// For `req_i`.
  output ticket_t               ticket_o,
  /// A beat is due on `orig_data_i`, and where it belongs.
  output logic                  data_due_o,
  output entry_t                data_entry_o,
  output logic [1:0]            data_offset_o,
  /// The open slots, by the channel of their Response, and the VC of each.
  output logic [Slots-1:0]      reads_o,
  output logic [Slots-1:0]      writes_o,
  output logic [Slots-1:0][1:0] vc_o,
  /// On each of the two channels, the last beat of a Response to any home.
  input  turn_t [1:0]           closed_i
);
  typedef logic [$clog2(Slots)-1:0] slot_t;

  logic [Slots-1:0] reads_q, writes_q;
  logic [Slots-1:0][1:0] vc_q;
  slot_t slot, turn_q;
  entry_t entry, data_entry_q;
  logic [1:0] data_offset_q, lacking_q;
  refund_t [1:0] freed;
  logic has_data, unused_fields;

  ual_reduction_picker #(
    .Slots(Slots)
  ) u_picker (
    .set_i (~(reads_q | writes_q)),
    .turn_i(turn_q),
    .slot_o(slot)
  );

  assign unused_fields = ^{req_i, orig_data_i, closed_i};

  assign entry    = entry_t'({home_i, slot});
  assign has_data = req_i.vld && req_i.cmd[5];
  assign ticket_o = '{entry: entry, has_data: has_data, num_beats: req_i.num_beats, vc: req_i.vc};

  assign data_due_o    = has_data || lacking_q != '0;
  assign data_entry_o  = has_data ? entry : data_entry_q;
  assign data_offset_o = has_data ? 2'd0 : data_offset_q;

  for (genvar c = 0; c < 2; c++) begin : gen_freed
    assign freed[c] = {closed_i[c].vld && closed_i[c].home == home_i, 2'd0, closed_i[c].vc, 1'b1};
  end

  always_ff @(posedge clk_i) begin
    data_entry_q  <= data_entry_o;
    data_offset_q <= data_offset_o + 2'd1;
    if (req_i.vld) vc_q[slot] <= req_i.vc;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) lacking_q <= '0;
    else if (has_data) lacking_q <= req_i.num_beats;
    else if (lacking_q != '0) lacking_q <= lacking_q - 2'd1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      reads_q  <= '0;
      writes_q <= '0;
      turn_q   <= '0;
    end else begin
      if (freed[0].vld) reads_q[slot_t'(closed_i[0].entry)] <= 1'b0;
      if (freed[1].vld) writes_q[slot_t'(closed_i[1].entry)] <= 1'b0;
      if (req_i.vld) begin
        reads_q[slot]  <= is_read_i;
        writes_q[slot] <= !is_read_i;
        turn_q         <= slot + 1'b1;
      end
    end
  end

  assign reads_o  = reads_q;
  assign writes_o = writes_q;
  assign vc_o     = vc_q;

  ual_upli_credit_returner #(
    .PoolCredits(Slots),
    .VcCredits  (0),
    .NumRefunds (2)
  ) u_req_credit (
    .clk_i,
    .rst_ni,
    .bifurcation_i(OneX4),
    .may_credit_i,
    .refund_i     (freed),
    .credit_o     (req_credit_o)
  );

  ual_reduction_sink u_data_credit (
    .clk_i,
    .rst_ni,
    .may_credit_i,
    .vld_i   (orig_data_i.vld),
    .vc_i    (orig_data_i.vc),
    .credit_o(orig_data_credit_o)
  );
endmodule
