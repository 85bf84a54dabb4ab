/// UALinkSec (chapter 9) for one x4 port of an Accelerator, between its Originator and Completer
/// and its TL. Six flows, three streams each way, take turns at one engine. A flow has its turn
/// only when it has the credits to pass its transaction on, so none holds up another.
///
/// Traffic waits until its direction is enabled. With security on, that of a peer without keys
/// or of one that was stopped is discarded; OpDerive starts it afresh. The block sends and answers
/// KeyRollMSGs itself, so the Originator must keep to tags below 0x7FD. Parity is not checked.
module ual_security
  import ual_upli_pkg::*, ual_security_pkg::*;
#(
  /// Cycles for which a KeyRollMSG may go unanswered.
  parameter int unsigned KeyRollTimeout = 3000
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic [9:0]   accelerator_id_i,
  /// A design with encryption alone: the mode Integrity cannot be chosen.
  input  logic         lacks_integrity_i,
  /// Settles the IV's byte order, the Request AAD, the KDF context, the half of the GCM tag that
  /// is sent and the last count of a key in another way that the specification leaves open.
  input  logic         own_choices_i,
  /// Plaintext, facing the Originator.
  input  orig_t        originator_i,
  output comp_t        originator_o,
  /// Ciphertext: our Requests leave, and their Responses return.
  output orig_t        egress_o,
  input  comp_t        egress_i,
  /// Ciphertext: peers' Requests arrive, and our Responses leave.
  input  orig_t        ingress_i,
  output comp_t        ingress_o,
  /// Plaintext, facing the Completer.
  output orig_t        completer_o,
  input  comp_t        completer_i,
  /// An `op_e` and a `privilege_e`. Hold an access up to the edge at which `reg_done_o` is high;
  /// `reg_data_o` has what it read. One that is refused does nothing.
  input  logic [3:0]   reg_op_i,
  input  logic [1:0]   reg_privilege_i,
  input  logic         reg_rx_i,
  input  logic [9:0]   reg_peer_i,
  input  logic [1:0]   reg_index_i,
  input  logic [255:0] reg_data_i,
  output logic         reg_done_o,
  output logic [14:0]  reg_data_o,
  output logic         locked_o,
  /// The security processor's interrupt: OpEvents has something to read.
  output logic         event_o
);
  beat_t plain[3], sealed[3], messages[3], outgoing[3], head, beat, sent;
  roll_t owed[3], roll, own_q, ask;
  phase_e phase_q;
  mode_e mode;
  op_e keys_op;
  stream_t stream, stream_q;
  id_t visited;
  key_t key;
  logic [63:0] auth_tag;
  logic [31:0] count;
  logic [5:0] ready, unused_grant;
  logic [2:0] plain_valid, sealed_valid, tx_fits, rx_fits, flow;
  logic [1:0] enabled, index_q, last_q;
  logic secured, any_ready, keys_ready, keys_done, starts, rx, rx_q, own, isolate, ciphers;
  logic ciphers_q, integrity_q, isolate_q, loads, authentic, accepted;

  function automatic roll_t message_roll(logic [5:0] cmd, logic [7:0] meta_data);
    return cmd == CmdMessage && meta_data <= MsgKeyRollWrRsp ? meta_data[1:0] : NoRoll;
  endfunction

  // Choosing a flow. What we owe a swap goes ahead of the Accelerator's own traffic.

  assign secured = mode != Off;

  for (genvar s = 0; s < 3; s++) begin : gen_stream
    logic stays;  // A KeyRollMSG needs no credit from the Completer.
    assign stays        = secured && message_roll(sealed[s].cmd, sealed[s].meta_data) != NoRoll;
    assign outgoing[s]  = owed[s] != NoRoll ? messages[s] : plain[s];
    assign ready[2*s]   = enabled[Tx] && (plain_valid[s] || owed[s] != NoRoll) && tx_fits[s];
    assign ready[2*s+1] = enabled[Rx] && sealed_valid[s] && (rx_fits[s] || stays);
  end

  ual_rr_arbiter #(.NumReq(6)) u_arbiter (
    .clk_i, .rst_ni, .req_i(ready), .advance_i(starts), .valid_o(any_ready),
    .grant_o(unused_grant), .index_o(flow)
  );

  assign starts       = phase_q == Idle && any_ready && keys_ready;
  assign {stream, rx} = phase_q == Idle ? flow : {stream_q, rx_q};
  assign own          = rx == Tx && (phase_q == Idle ? owed[stream] : own_q) != NoRoll;
  assign isolate      = rx == Rx && stream == Wr && head.status == StatusIsolate;
  assign ciphers      = own || (secured && !isolate);
  assign loads        = phase_q == Load && (own || (rx ? sealed_valid[stream] : plain_valid[stream]));

  always_comb begin
    head = rx ? sealed[stream] : own ? messages[stream] : plain[stream];
    // A Completer may leave a Response's source ID 0, but the peer finds its key by it.
    if (phase_q == Load && ciphers_q && rx == Tx && stream != Req) head.src = accelerator_id_i;
  end

  // Seeing it through

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      phase_q <= Idle;
      index_q <= '0;
    end else begin
      automatic logic at_last = index_q == last_q;
      if (loads || phase_q inside {Cipher, Send}) index_q <= at_last ? '0 : index_q + 2'd1;
      unique case (phase_q)
        Idle:    if (starts) phase_q <= Load;
        Load:    if (loads && at_last) phase_q <= ciphers_q ? Header : Send;
        Header:  phase_q <= Cipher;
        Cipher:  if (at_last) phase_q <= Seal;
        Seal:    phase_q <= Settle;
        Settle:  phase_q <= accepted && (rx_q == Tx || roll == NoRoll) ? Send : Idle;
        default: if (at_last) phase_q <= Idle;
      endcase
    end
    if (starts) begin
      stream_q    <= stream;
      rx_q        <= rx;
      own_q       <= own ? owed[stream] : NoRoll;
      last_q      <= last_beat(stream, head.cmd, head.num_beats);
      ciphers_q   <= ciphers;
      isolate_q   <= isolate;
      integrity_q <= mode == Integrity;
    end
  end

  // In Settle, `beat` is the first of the transaction.
  assign authentic = rx_q == Tx || !integrity_q ||
      (beat.auth_tag == auth_tag && beat.dst == accelerator_id_i);

  always_comb begin
    if (rx_q == Tx) roll = own_q;
    else if (stream_q == Req) roll = message_roll(beat.cmd, beat.meta_data);
    else if (beat.tag[10:2] != RollTags) roll = NoRoll;
    else roll = (stream_q == Rd) == (beat.tag[1:0] == RollRd) ? beat.tag[1:0] : NoRoll;
  end

  always_comb begin
    sent = beat;
    if (!isolate_q) sent.auth_tag = rx_q == Tx && ciphers_q && integrity_q ? auth_tag : '0;
  end

  ual_security_side u_plaintext (
    .clk_i, .rst_ni, .from_i(originator_i), .from_o(originator_o), .to_o(completer_o),
    .to_i(completer_i), .valid_o(plain_valid), .head_o(plain), .offer_i(sealed), .fits_o(rx_fits),
    .stream_i(stream_q), .index_i(index_q), .pop_i(loads && rx_q == Tx && !own),
    .send_i(phase_q == Send && rx_q == Rx), .beat_i(sent)
  );

  ual_security_side u_ciphertext (
    .clk_i, .rst_ni, .from_i(ingress_i), .from_o(ingress_o), .to_o(egress_o), .to_i(egress_i),
    .valid_o(sealed_valid), .head_o(sealed), .offer_i(outgoing), .fits_o(tx_fits),
    .stream_i(stream_q), .index_i(index_q), .pop_i(loads && rx_q == Rx),
    .send_i(phase_q == Send && rx_q == Tx), .beat_i(sent)
  );

  ual_security_gcm u_gcm (
    .clk_i, .own_choices_i, .phase_i(phase_q), .index_i(index_q), .beat_i(head),
    .stream_i(stream_q), .decrypt_i(rx_q), .key_i(key), .count_i(count), .beat_o(beat),
    .auth_tag_o(auth_tag)
  );

  ual_security_keys #(.KeyRollTimeout(KeyRollTimeout)) u_keys (
    .clk_i, .rst_ni, .own_choices_i, .reg_op_i(keys_op), .reg_rx_i, .reg_peer_i, .reg_index_i,
    .reg_data_i, .reg_done_o(keys_done), .reg_data_o, .event_o, .ready_o(keys_ready),
    .open_i(starts && ciphers), .rx_i(rx), .peer_i(rx ? head.src : head.dst), .stream_i(stream_q),
    .key_o(key), .count_o(count), .settle_i(phase_q == Settle), .authentic_i(authentic),
    .roll_i(roll), .accept_o(accepted), .ask_o(ask), .peer_o(visited)
  );

  ual_security_messages u_messages (
    .clk_i, .rst_ni, .accelerator_id_i, .peer_i(visited), .ask_i(ask),
    .answer_i(accepted && rx_q == Rx && stream_q == Req ? roll : NoRoll), .tag_i(beat.tag),
    .vc_i(beat.vc), .roll_o(owed), .beat_o(messages), .pop_i(3'(loads && own) << stream_q)
  );

  ual_security_registers u_registers (
    .clk_i, .rst_ni, .lacks_integrity_i, .op_i(reg_op_i), .privilege_i(reg_privilege_i),
    .rx_i(reg_rx_i), .data_i(reg_data_i[1:0]), .keys_op_o(keys_op), .mode_o(mode),
    .enabled_o(enabled), .locked_o
  );

  assign reg_done_o = keys_op == OpNone || keys_done;
endmodule
