/// The reduction engine (docs/reduction.md), with an x4 crossbar port for each station.
///
///   decoder, intake -> originator at each member's station -> turns -> responder
///
/// A command holds a slot of its home from its arrival to its Response. With the slot come a tag
/// and room for a whole Response at every station, so commands share no resource that a silent
/// member could use up. A command is queued with its first beat: the others follow in the next
/// cycles, ahead of any originator that reads them. If a fault in the core cuts the burst, poison
/// takes the place of the rest, or the members would get what the slot held before.
module ual_reduction_engine
  import ual_reduction_pkg::*;
  import ual_upli_pkg::*;
#(
  /// See `ual_reduction_switch` for these, and for the management ports.
  parameter int unsigned NumStations   = 4,
  parameter int unsigned NumGroups     = 16,
  parameter int unsigned Quota         = 16,
  parameter int unsigned TimeoutCycles = 2048
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  /// The engine is the Completer of commands.
  input  orig_t [NumStations-1:0]      commands_i,
  output comp_t [NumStations-1:0]      commands_o,
  /// The engine is the Originator of Requests to members.
  output orig_t [NumStations-1:0]      members_o,
  input  comp_t [NumStations-1:0]      members_i,

  input  logic [9:0]                   engine_id_i,
  input  logic                         group_write_i,
  input  logic [8:0]                   group_i,
  input  logic [4:0]                   group_members_i,
  input  logic [48:0]                  group_size_i,
  input  logic                         group_atomics_i,
  input  logic [NumStations-1:0][9:0]  member_ids_i,
  input  logic [NumStations-1:0][7:0]  member_stations_i,
  input  logic [NumStations-1:0][56:0] member_bases_i
);
  localparam int unsigned N       = NumStations;
  localparam int unsigned Slots   = 4 << $clog2(Quota);  // A station has up to four requesters.
  localparam int unsigned Entries = N * Slots;
  localparam orig_data_t LostBeat = '{error: 1'b1, default: '0};

  if (N > MaxStations || Entries > MaxEntries || Quota > 128) begin : gen_too_large
    $error("the engine has at most 16 stations, a quota of 128, and 1,024 slots in all");
  end

  typedef logic [$clog2(Entries)-1:0] index_t;
  typedef logic [$clog2(4*Entries)-1:0] beat_index_t;

  logic [9:0] engine_id_q;

  // By home.
  logic [N-1:0] connected;
  logic arrives[N], data_due[N];
  group_id_t named_group[N];
  lookup_t lookup[N];
  ticket_t ticket[N];
  logic [MaxStations-1:0] stations[N];
  index_t new_index[N];
  beat_index_t new_beat_index[N];
  errand_t new_errand[N];
  reply_t new_reply[N];
  orig_data_t new_payload[N];
  logic [Slots-1:0][1:0] vc[N];
  rd_rsp_t rd_rsp[N];
  wr_rsp_t wr_rsp[N];

  // By the station of a member.
  index_t errand_index[N];
  beat_index_t payload_index[N];
  errand_t errand[N];
  orig_data_t payload[N];
  group_id_t errand_group[N];
  member_t member[N];
  logic [Entries-1:0] owed[N], owed_by_any;
  logic [NumGroups-1:0] fail[N];
  logic [1:0][3:0] status[N];
  operand_t operand[N];

  // By Response channel: RdRsp, then WrRsp.
  credit_t credit[2][N];
  logic [Slots-1:0] ready[2][N];
  turn_t [1:0] turn, closed;
  index_t reply_index[2];
  reply_t reply[2];
  logic [1:0] last;

  always_ff @(posedge clk_i) begin
    engine_id_q <= engine_id_i;
  end

  always_comb begin
    owed_by_any = '0;
    for (int s = 0; s < N; s++) owed_by_any |= owed[s];
  end

  for (genvar h = 0; h < N; h++) begin : gen_home
    logic may_credit, is_read;
    logic [Slots-1:0] reads, writes;
    entry_t data_entry;
    logic [1:0] data_offset;

    assign arrives[h]        = commands_i[h].req.vld;
    assign named_group[h]    = commands_i[h].req.addr[56:48];
    assign new_index[h]      = index_t'(ticket[h].entry);
    assign new_payload[h]    = commands_i[h].orig_data.vld ? commands_i[h].orig_data : LostBeat;
    assign new_beat_index[h] = beat_index_t'({data_entry, data_offset});

    assign credit[0][h] = commands_i[h].rd_rsp_credit;
    assign credit[1][h] = commands_i[h].wr_rsp_credit;
    assign ready[0][h]  = reads & ~owed_by_any[h*Slots+:Slots];
    assign ready[1][h]  = writes & ~owed_by_any[h*Slots+:Slots];

    assign commands_o[h].rd_rsp = rd_rsp[h];
    assign commands_o[h].wr_rsp = wr_rsp[h];

    ual_upli_connect u_connect (
      .clk_i,
      .rst_ni,
      .peer_req_i  (commands_i[h].orig_clk_req),
      .peer_ack_i  (commands_i[h].orig_clk_ack),
      .req_o       (commands_o[h].comp_clk_req),
      .ack_o       (commands_o[h].comp_clk_ack),
      .may_credit_o(may_credit),
      .connected_o (connected[h])
    );

    ual_reduction_decoder u_decoder (
      .home_i    (home_t'(h)),
      .req_i     (commands_i[h].req),
      .lookup_i  (lookup[h]),
      .is_read_o (is_read),
      .stations_o(stations[h]),
      .errand_o  (new_errand[h]),
      .reply_o   (new_reply[h])
    );

    ual_reduction_intake #(
      .Slots(Slots)
    ) u_intake (
      .clk_i,
      .rst_ni,
      .home_i            (home_t'(h)),
      .may_credit_i      (may_credit),
      .req_i             (commands_i[h].req),
      .orig_data_i       (commands_i[h].orig_data),
      .req_credit_o      (commands_o[h].req_credit),
      .orig_data_credit_o(commands_o[h].orig_data_credit),
      .is_read_i         (is_read),
      .ticket_o          (ticket[h]),
      .data_due_o        (data_due[h]),
      .data_entry_o      (data_entry),
      .data_offset_o     (data_offset),
      .reads_o           (reads),
      .writes_o          (writes),
      .vc_o              (vc[h]),
      .closed_i          (closed)
    );
  end

  for (genvar s = 0; s < N; s++) begin : gen_member
    logic [N-1:0] admit;
    entry_t errand_entry, payload_entry;
    logic [1:0] payload_offset;
    logic unused_high_bits;

    for (genvar h = 0; h < N; h++) begin : gen_admit
      assign admit[h] = arrives[h] && stations[h][s];
    end

    assign unused_high_bits = ^errand_entry;
    assign errand_index[s]  = index_t'(errand_entry);
    assign errand_group[s]  = errand[s].group;
    assign payload_index[s] = beat_index_t'({payload_entry, payload_offset});

    ual_reduction_originator #(
      .NumStations  (N),
      .Slots        (Slots),
      .NumGroups    (NumGroups),
      .TimeoutCycles(TimeoutCycles)
    ) u_originator (
      .clk_i,
      .rst_ni,
      .engine_id_i     (engine_id_q),
      .upli_o          (members_o[s]),
      .upli_i          (members_i[s]),
      .admit_i         (admit),
      .ticket_i        (ticket),
      .errand_entry_o  (errand_entry),
      .errand_i        (errand[s]),
      .member_i        (member[s]),
      .payload_entry_o (payload_entry),
      .payload_offset_o(payload_offset),
      .payload_i       (payload[s]),
      .owed_o          (owed[s]),
      .fail_o          (fail[s]),
      .turn_i          (turn),
      .status_o        (status[s]),
      .operand_o       (operand[s])
    );
  end

  for (genvar c = 0; c < 2; c++) begin : gen_channel
    ual_reduction_turns #(
      .NumStations(N),
      .Slots      (Slots)
    ) u_turns (
      .clk_i,
      .rst_ni,
      .connected_i(connected),
      .credit_i   (credit[c]),
      .ready_i    (ready[c]),
      .vc_i       (vc),
      .turn_o     (turn[c]),
      .last_i     (last[c])
    );

    assign reply_index[c] = index_t'(turn[c].entry);
    assign closed[c]      = last[c] ? turn[c] : '0;
  end

  ual_reduction_responder #(
    .NumStations(N)
  ) u_responder (
    .clk_i,
    .rst_ni,
    .engine_id_i(engine_id_q),
    .turn_i     (turn),
    .reply_i    (reply),
    .last_o     (last),
    .status_i   (status),
    .operand_i  (operand),
    .rd_rsp_o   (rd_rsp),
    .wr_rsp_o   (wr_rsp)
  );

  ual_reduction_groups #(
    .NumStations(N),
    .NumGroups  (NumGroups)
  ) u_groups (
    .clk_i,
    .rst_ni,
    .write_i       (group_write_i),
    .group_i,
    .members_i     (group_members_i),
    .size_i        (group_size_i),
    .atomics_i     (group_atomics_i),
    .ids_i         (member_ids_i),
    .stations_i    (member_stations_i),
    .bases_i       (member_bases_i),
    .fail_i        (fail),
    .lookup_group_i(named_group),
    .lookup_o      (lookup),
    .member_group_i(errand_group),
    .member_o      (member)
  );

  ual_reduction_memory #(
    .Width    ($bits(errand_t)),
    .Depth    (Entries),
    .NumWrites(N),
    .NumReads (N)
  ) u_errands (
    .clk_i,
    .write_i      (arrives),
    .write_index_i(new_index),
    .word_i       (new_errand),
    .read_index_i (errand_index),
    .word_o       (errand)
  );

  ual_reduction_memory #(
    .Width    ($bits(orig_data_t)),
    .Depth    (4 * Entries),
    .NumWrites(N),
    .NumReads (N)
  ) u_payloads (
    .clk_i,
    .write_i      (data_due),
    .write_index_i(new_beat_index),
    .word_i       (new_payload),
    .read_index_i (payload_index),
    .word_o       (payload)
  );

  ual_reduction_memory #(
    .Width    ($bits(reply_t)),
    .Depth    (Entries),
    .NumWrites(N),
    .NumReads (2)
  ) u_replies (
    .clk_i,
    .write_i      (arrives),
    .write_index_i(new_index),
    .word_i       (new_reply),
    .read_index_i (reply_index),
    .word_o       (reply)
  );
endmodule
