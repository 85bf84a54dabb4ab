/// The table of open Requests (3.1.3): hands out tags, pairs Response beats with Requests in the
/// cycle of their arrival, and watches each Request's age.
///
/// A beat matches if tag, port, channel and destination ID fit an open Request and, for a Read
/// or AtomicR, its offset is still owed. The Response's source ID plays no part (2.7.5, 2.7.6).
module ual_originator_tracker #(
  /// Requests that can be open at once: a power of two, from 2 to 1024.
  parameter  int unsigned NumTags      = 32,
  /// Bits of a command ID.
  parameter  int unsigned IdBits       = 6,
  parameter  bit          ScrambleTags = 1'b0,
  localparam type         id_t         = logic [IdBits-1:0]
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic [9:0]                   acc_id_i,
  /// A free tag; `open_i` gives it to a Request of command `id_i`.
  output logic                         tag_valid_o,
  output logic [10:0]                  tag_o,
  input  logic                         open_i,
  input  id_t                          id_i,
  input  ual_originator_pkg::request_t request_i,
  /// A Read Response beat, and the Request that it matches, if any.
  input  ual_originator_pkg::claim_t   rd_claim_i,
  input  logic [1:0]                   rd_offset_i,
  input  logic                         rd_last_i,
  output logic                         rd_match_o,
  output logic                         rd_closes_o,
  output id_t                          rd_id_o,
  output ual_originator_pkg::span_t    rd_span_o,
  output logic [63:0]                  rd_lanes_o,
  /// A Write Response, and the Request that it matches and so closes, if any.
  input  ual_originator_pkg::claim_t   wr_claim_i,
  output logic                         wr_match_o,
  output id_t                          wr_id_o,
  /// Close open Requests unanswered, one a cycle. Never high together with a claim.
  input  logic                         abandon_i,
  output logic                         abandoned_o,
  output id_t                          abandoned_id_o,
  output logic                         any_open_o,
  /// See `ual_originator_watchdog`.
  input  logic [31:0]                  watchdog_limit_i,
  output logic                         expired_o
);
  typedef logic [$clog2(NumTags)-1:0] entry_t;

  logic [NumTags-1:0] open_q, unused_victim_one_hot;
  logic [10:0] tags_q[NumTags];
  id_t ids_q[NumTags];
  ual_originator_pkg::request_t requests_q[NumTags];
  logic [3:0] owed_q[NumTags];  // One bit for each RdRspOffset that has yet to come.
  entry_t new_entry, rd_entry, wr_entry, victim;

  ual_originator_tag_picker #(
    .NumTags (NumTags),
    .Scramble(ScrambleTags)
  ) u_tag_picker (
    .clk_i,
    .rst_ni,
    .free_i (~open_q),
    .valid_o(tag_valid_o),
    .tag_o,
    .take_i (open_i)
  );

  ual_originator_watchdog #(
    .NumTags(NumTags)
  ) u_watchdog (
    .clk_i,
    .rst_ni,
    .limit_i      (watchdog_limit_i),
    .start_i      (open_i),
    .start_entry_i(new_entry),
    .open_i       (open_q),
    .expired_o
  );

  ual_rr_arbiter #(
    .NumReq(NumTags)
  ) u_victim (
    .clk_i,
    .rst_ni,
    .req_i    (open_q),
    .advance_i(abandon_i),
    .valid_o  (any_open_o),
    .grant_o  (unused_victim_one_hot),
    .index_o  (victim)
  );

  logic [1:0] last_offset;

  assign new_entry      = entry_t'(tag_o);
  assign last_offset    = request_i.span.last[7:6] - request_i.span.first[7:6];
  assign abandoned_o    = abandon_i && any_open_o;
  assign abandoned_id_o = ids_q[victim];

  logic rd_tag_open, rd_route_fits, rd_beat_fits;
  logic [1:0] rd_port;
  logic [3:0] still_owed;

  assign rd_entry      = entry_t'(rd_claim_i.tag);
  assign rd_port       = requests_q[rd_entry].port_id;
  assign rd_tag_open   = open_q[rd_entry] && tags_q[rd_entry] == rd_claim_i.tag;
  assign rd_route_fits = rd_claim_i.port_id == rd_port && rd_claim_i.dst == acc_id_i;
  assign rd_beat_fits  = requests_q[rd_entry].on_rd_rsp && owed_q[rd_entry][rd_offset_i];
  assign rd_match_o    = rd_claim_i.vld && rd_tag_open && rd_route_fits && rd_beat_fits;
  assign still_owed    = owed_q[rd_entry] & ~(4'b0001 << rd_offset_i);
  assign rd_closes_o   = requests_q[rd_entry].sized ? still_owed == '0 : rd_last_i;
  assign rd_id_o       = ids_q[rd_entry];
  assign rd_span_o     = requests_q[rd_entry].span;
  assign rd_lanes_o    = requests_q[rd_entry].lanes;

  logic wr_tag_open, wr_route_fits, wr_beat_fits, answered_twice;
  logic [1:0] wr_port;

  assign wr_entry       = entry_t'(wr_claim_i.tag);
  assign wr_port        = requests_q[wr_entry].port_id;
  assign wr_tag_open    = open_q[wr_entry] && tags_q[wr_entry] == wr_claim_i.tag;
  assign wr_route_fits  = wr_claim_i.port_id == wr_port && wr_claim_i.dst == acc_id_i;
  assign answered_twice = rd_match_o && rd_entry == wr_entry;
  assign wr_beat_fits   = requests_q[wr_entry].on_wr_rsp && !answered_twice;
  assign wr_match_o     = wr_claim_i.vld && wr_tag_open && wr_route_fits && wr_beat_fits;
  assign wr_id_o        = ids_q[wr_entry];

  always_ff @(posedge clk_i) begin
    if (open_i) begin
      tags_q[new_entry]     <= tag_o;
      ids_q[new_entry]      <= id_i;
      requests_q[new_entry] <= request_i;
      owed_q[new_entry]     <= 4'b1111 >> ~last_offset;
    end
    if (rd_match_o && requests_q[rd_entry].sized) owed_q[rd_entry] <= still_owed;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      open_q <= '0;
    end else begin
      if (rd_match_o && rd_closes_o) open_q[rd_entry] <= 1'b0;
      if (wr_match_o) open_q[wr_entry] <= 1'b0;
      if (abandoned_o) open_q[victim] <= 1'b0;
      if (open_i) open_q[new_entry] <= 1'b1;
    end
  end
endmodule
