/// The keys and counters of all 1,024 peers (9.5.9.1), and the flows that change them (9.5.9.2,
/// 9.5.9.3). It visits one peer at a time, for a register access, a timer or a transaction:
/// it fetches the peer's record, changes it, derives the keys that are then due, and stores it.
module ual_security_keys
  import ual_security_pkg::*;
#(
  parameter int unsigned KeyRollTimeout = 3000
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         own_choices_i,
  /// A permitted register access, held until `reg_done_o`.
  input  op_e          reg_op_i,
  input  logic         reg_rx_i,
  input  id_t          reg_peer_i,
  input  logic [1:0]   reg_index_i,
  input  logic [255:0] reg_data_i,
  output logic         reg_done_o,
  output logic [14:0]  reg_data_o,
  output logic         event_o,
  /// A transaction opens a peer's record when `ready_o`, and has its key from the next cycle.
  output logic         ready_o,
  input  logic         open_i,
  input  logic         rx_i,
  input  id_t          peer_i,
  input  stream_t      stream_i,
  output key_t         key_o,
  output logic [31:0]  count_o,
  /// It ends here, and is counted and acted on if `accept_o`.
  input  logic         settle_i,
  input  logic         authentic_i,
  input  roll_t        roll_i,
  output logic         accept_o,
  /// A KeyRollMSG is to be sent to the peer being visited.
  output roll_t        ask_o,
  output id_t          peer_o
);
  /// One direction with one peer.
  typedef struct packed {
    logic             running;     // Keys were derived, and no error has arisen since.
    logic             active;
    logic [1:0]       valid;
    logic [2:0]       due;         // Streams whose key is to be derived.
    logic [2:0]       lagging;     // Streams that a swap has yet to move from `old_master`.
    roll_t            asks;        // Our KeyRollMSG about this direction, queued or sent.
    logic             waiting;     // It was sent, at `asked_at`.
    logic [31:0]      asked_at;
    logic [31:0]      master_threshold;
    logic [31:0]      derived_threshold;
    logic [2:0][31:0] epoch;
    logic [2:0][31:0] count;
    key_t [2:0]       key;
    key_t [2:0]       old_master;
    key_t [1:0]       master;
  } link_t;

  typedef struct packed {
    logic        rx;
    id_t         peer;
    logic [31:0] asked_at;
  } timer_t;

  typedef enum logic [2:0] {Free, Access, Expire, Open, Close} visit_e;

  // A KeyRollMSG takes more than four cycles to send, which bounds the timers that can run.
  localparam int unsigned NumTimers = KeyRollTimeout / 4 + 16;

  link_t tx_table_q[1024], rx_table_q[1024], links[2], links_q[2];
  events_t event_table_q[1024], events_q, raised[2];
  logic [1023:0] known_q;  // Peers whose entries in the tables were written since reset.
  logic [31:0] now_q, last_count;
  logic [33:0] epochs;
  visit_e visit, visit_q;
  id_t peer, peer_q, event_peer;
  timer_t timer;
  stream_t kdf_stream;
  key_t kdf_master, kdf_key;
  logic rx, rx_q, accessed_q, listed_q, no_timer, no_event, closes;
  logic kdf_rx, kdf_due, kdf_lags, kdf_valid, kdf_done;
  logic asker, awaited, asking, answered, swaps, moves, worn_out, expired, may_swap;
  logic [1:0] has_alternate, unused_full;
  logic [$clog2(NumTimers+1)-1:0] unused_timers;
  logic [10:0] unused_events;

  always_comb begin
    {visit, rx, peer} = {open_i ? Open : Free, rx_i, peer_i};
    if (!no_timer && now_q - timer.asked_at >= KeyRollTimeout) begin
      {visit, rx, peer} = {Expire, timer.rx, timer.peer};
    end else if (reg_op_i != OpNone) begin
      {visit, rx, peer} = {Access, reg_rx_i, reg_op_i == OpEvents ? event_peer : reg_peer_i};
    end
  end

  assign ready_o = visit_q == Free && reg_op_i == OpNone &&
      (no_timer || now_q - timer.asked_at < KeyRollTimeout);
  assign closes     = visit_q == Close && !kdf_due;
  assign reg_done_o = closes && accessed_q;
  assign event_o    = !no_event;
  assign peer_o     = peer_q;
  assign key_o      = links_q[rx_q].key[stream_i];
  assign count_o    = links_q[rx_q].count[stream_i];

  // What a transaction means. RollReq is about its sender's Tx; the other two about their
  // sender's Rx. Message or answer n is the last of stream n - 1 under the old master key.
  assign asker    = roll_i == RollReq ? Tx : Rx;
  assign awaited  = roll_i != NoRoll && links_q[asker].asks == roll_i;
  assign asking   = roll_i != NoRoll && stream_i == Req && rx_q == Tx;
  assign answered = awaited && stream_i != Req && rx_q == Rx;
  assign swaps    = roll_i == RollReq && stream_i == Req;
  assign moves    = swaps ||
      (roll_i == stream_i + 2'd1 && links_q[rx_q].lagging[stream_i] && (rx_q == Tx || answered));

  assign last_count = links_q[rx_q].derived_threshold == '0 ? 32'hFFFF_FFFE
                    : links_q[rx_q].derived_threshold - 32'(!own_choices_i);
  assign worn_out = count_o >= last_count;

  assign epochs = 34'(links_q[Tx].epoch[Req]) + 34'(links_q[Tx].epoch[Rd]) +
      34'(links_q[Tx].epoch[Wr]);
  assign expired = &links_q[Tx].epoch[Req] || &links_q[Tx].epoch[Rd] || &links_q[Tx].epoch[Wr] ||
      (links_q[Tx].master_threshold != '0 && epochs >= 34'(links_q[Tx].master_threshold));
  assign may_swap = links_q[Tx].asks == NoRoll && links_q[Tx].lagging == '0;
  assign has_alternate = {
    links_q[Rx].valid[!links_q[Rx].active], links_q[Tx].valid[!links_q[Tx].active]
  };

  assign kdf_rx     = links_q[Rx].due != '0;
  assign kdf_due    = links_q[kdf_rx].due != '0;
  assign kdf_stream = links_q[kdf_rx].due[Req] ? Req : links_q[kdf_rx].due[Rd] ? Rd : Wr;
  assign kdf_lags   = links_q[kdf_rx].lagging[kdf_stream];
  assign kdf_valid  = kdf_lags || links_q[kdf_rx].valid[links_q[kdf_rx].active];
  assign kdf_master = kdf_lags ? links_q[kdf_rx].old_master[kdf_stream]
                               : links_q[kdf_rx].master[links_q[kdf_rx].active];

  always_comb begin
    automatic link_t link = links_q[rx_q];
    raised   = '{default: '0};
    accept_o = 1'b0;
    ask_o    = NoRoll;

    if (visit_q == Access) begin
      case (reg_op_i)
        OpLoadKey: begin
          link.master[reg_index_i[0]] = reg_data_i;
          link.valid[reg_index_i[0]]  = 1'b1;
        end
        OpRevokeKey:  link.valid[reg_index_i[0]] = 1'b0;
        OpActivate:   link.active = reg_index_i[0];
        OpThresholds: {link.master_threshold, link.derived_threshold} = reg_data_i[63:0];
        OpCount:      link.count[reg_index_i] = reg_data_i[31:0];
        OpDerive: begin
          {link.running, link.due} = '1;
          {link.lagging, link.asks, link.waiting, link.epoch, link.count} = '0;
        end
        default: ;
      endcase
    end

    if (visit_q == Expire) raised[rx_q][TimedOut] = link.waiting && link.asked_at == timer.asked_at;

    // A KeyRollMSG that nobody awaits was queued before an error or a fresh start.
    if (settle_i && link.running && (awaited || !asking)) begin
      raised[rx_q][Failed] = !authentic_i;
      raised[rx_q][Stale]  = authentic_i && swaps && !has_alternate[rx_q];
      accept_o             = raised[rx_q] == '0;
    end

    if (accept_o && swaps) begin
      for (int s = 0; s < 3; s++) begin
        if (!link.lagging[s]) link.old_master[s] = link.master[link.active];
      end
      link.lagging            = '1;
      link.valid[link.active] = 1'b0;
      link.active             = !link.active;
      raised[Tx][Expired]     = rx_q == Tx;
    end

    if (accept_o) begin
      link.count[stream_i] = moves || worn_out ? '0 : count_o + 32'd1;
      link.epoch[stream_i] = moves ? '0 : link.epoch[stream_i] + 32'(worn_out);
      link.due[stream_i]   = moves || worn_out;
      if (moves) link.lagging[stream_i] = 1'b0;
      // The next swap's RollReq can overtake the answer that ends this one.
      if (moves && stream_i == Wr && rx_q == Rx) begin
        link.lagging[Wr]    = link.lagging[Rd];
        link.old_master[Wr] = link.old_master[Rd];
      end
    end

    links       = links_q;
    links[rx_q] = link;

    if (settle_i && asking && awaited) {links[asker].waiting, links[asker].asked_at} = {1'b1, now_q};
    if (accept_o && answered) {links[asker].waiting, links[asker].asks} = '0;

    if (visit_q == Close && kdf_due) raised[kdf_rx][Invalid] = !kdf_valid;
    if (kdf_done) begin
      links[kdf_rx].key[kdf_stream] = kdf_key;
      links[kdf_rx].due[kdf_stream] = 1'b0;
    end

    if (closes && links[Tx].running && expired && may_swap) begin
      raised[Tx][Stale] = !has_alternate[Tx];
      ask_o             = has_alternate[Tx] ? RollReq : NoRoll;
      links[Tx].asks    = ask_o;
    end else if (closes && links[Rx].running && links[Rx].asks == NoRoll) begin
      ask_o          = links[Rx].lagging[Rd] ? RollRd : links[Rx].lagging[Wr] ? RollWr : NoRoll;
      links[Rx].asks = ask_o;
    end

    for (int d = 0; d < 2; d++) begin
      if (raised[d][Failed] || raised[d][Stale] || raised[d][Invalid] || raised[d][TimedOut]) begin
        {links[d].running, links[d].due, links[d].asks, links[d].waiting} = '0;
      end
    end
  end

  events_t events;
  logic reads_events;

  assign reads_events = visit_q == Access && reg_op_i == OpEvents && !no_event;
  assign events       = reads_events ? '0 : events_q | raised[Tx] | raised[Rx];

  always_ff @(posedge clk_i) begin
    if (visit_q == Free && visit != Free) begin
      links_q[Tx] <= known_q[peer] ? tx_table_q[peer] : '0;
      links_q[Rx] <= known_q[peer] ? rx_table_q[peer] : '0;
      events_q    <= known_q[peer] ? event_table_q[peer] : '0;
      listed_q    <= known_q[peer] && event_table_q[peer] != '0;
      accessed_q  <= visit == Access;
      peer_q      <= peer;
      rx_q        <= rx;
    end else if (visit_q != Free) begin
      links_q[Tx] <= links[Tx];
      links_q[Rx] <= links[Rx];
      events_q    <= events;
    end
    if (visit_q == Access) begin
      reg_data_o <= reads_events ? {events_q, peer_q}
                  : reg_op_i == OpKeyState ? 15'({links_q[rx_q].active, links_q[rx_q].valid}) : '0;
    end
    if (closes) begin
      tx_table_q[peer_q]    <= links[Tx];
      rx_table_q[peer_q]    <= links[Rx];
      event_table_q[peer_q] <= events;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      visit_q <= Free;
      known_q <= '0;
      now_q   <= '0;
    end else begin
      unique case (visit_q)
        Free:    visit_q <= visit;
        Open:    if (settle_i) visit_q <= Close;
        Close:   if (closes) visit_q <= Free;
        default: visit_q <= Close;
      endcase
      if (closes) known_q[peer_q] <= 1'b1;
      now_q <= now_q + 32'd1;
    end
  end

  ual_security_kdf u_kdf (
    .clk_i, .rst_ni, .own_choices_i, .run_i(visit_q == Close && kdf_due && kdf_valid),
    .master_i(kdf_master), .epoch_i(links_q[kdf_rx].epoch[kdf_stream]), .stream_i(kdf_stream),
    .done_o(kdf_done), .key_o(kdf_key)
  );

  // Every timer runs its full time, and is ignored then if its message has been answered.
  ual_fifo #(.Width($bits(timer_t)), .Depth(NumTimers)) u_timers (
    .clk_i, .rst_ni, .flush_i(1'b0), .push_i(settle_i && asking && awaited),
    .data_i({asker, peer_q, now_q}), .pop_i(visit_q == Expire), .data_o(timer),
    .empty_o(no_timer), .full_o(unused_full[0]), .count_o(unused_timers)
  );

  // Each peer with unread events is in here once.
  ual_fifo #(.Width($bits(id_t)), .Depth(1024)) u_event_peers (
    .clk_i, .rst_ni, .flush_i(1'b0), .push_i(closes && events != '0 && !listed_q),
    .data_i(peer_q), .pop_i(reads_events), .data_o(event_peer),
    .empty_o(no_event), .full_o(unused_full[1]), .count_o(unused_events)
  );
endmodule
