/// The plaintext or the ciphertext side: two UPLI interfaces, seen as three streams each way.
/// Requests come in on `from_i` and go out on `to_o`; Responses travel against them.
module ual_security_side
  import ual_upli_pkg::*, ual_security_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  orig_t      from_i,
  output comp_t      from_o,
  output orig_t      to_o,
  input  comp_t      to_i,
  /// The oldest beat received on each stream, if there is one.
  output logic [2:0] valid_o,
  output beat_t      head_o [3],
  /// There are credits for the whole of the transaction that begins with `offer_i`.
  input  beat_t      offer_i[3],
  output logic [2:0] fits_o,
  /// Take a beat from one stream, or send `beat_i` on it. It is beat `index_i` of its transaction.
  input  stream_t    stream_i,
  input  logic [1:0] index_i,
  input  logic       pop_i,
  input  logic       send_i,
  input  beat_t      beat_i
);
  localparam stream_t Data = 2'd3;  // With the three streams, this numbers the four channels.

  logic from_credits, to_credits, from_connected, to_connected;
  logic [3:0] valid, pop, send, pool, unused_parity_error;
  logic [3:0][3:0] can_pay[4];
  credit_t [3:0] credit;
  req_t req, req_d, req_q;
  orig_data_t data, data_d, data_q;
  rd_rsp_t rd, rd_d, rd_q;
  wr_rsp_t wr, wr_d, wr_q;
  logic unused_fields;

  assign unused_fields = ^{req, data, rd, wr};

  ual_upli_connect u_from (
    .clk_i, .rst_ni, .peer_req_i(from_i.orig_clk_req), .peer_ack_i(from_i.orig_clk_ack),
    .req_o(from_o.comp_clk_req), .ack_o(from_o.comp_clk_ack), .may_credit_o(from_credits),
    .connected_o(from_connected)
  );
  ual_upli_connect u_to (
    .clk_i, .rst_ni, .peer_req_i(to_i.comp_clk_req), .peer_ack_i(to_i.comp_clk_ack),
    .req_o(to_o.orig_clk_req), .ack_o(to_o.orig_clk_ack), .may_credit_o(to_credits),
    .connected_o(to_connected)
  );

  // Receiving

  ual_security_buffer #(.channel_t(req_t)) u_req (
    .clk_i, .rst_ni, .may_credit_i(from_credits), .beat_i(from_i.req),
    .credit_o(from_o.req_credit), .valid_o(valid[Req]), .beat_o(req), .pop_i(pop[Req])
  );
  ual_security_buffer #(.channel_t(orig_data_t)) u_data (
    .clk_i, .rst_ni, .may_credit_i(from_credits), .beat_i(from_i.orig_data),
    .credit_o(from_o.orig_data_credit), .valid_o(valid[Data]), .beat_o(data), .pop_i(pop[Data])
  );
  ual_security_buffer #(.channel_t(rd_rsp_t)) u_rd (
    .clk_i, .rst_ni, .may_credit_i(to_credits), .beat_i(to_i.rd_rsp),
    .credit_o(to_o.rd_rsp_credit), .valid_o(valid[Rd]), .beat_o(rd), .pop_i(pop[Rd])
  );
  ual_security_buffer #(.channel_t(wr_rsp_t)) u_wr (
    .clk_i, .rst_ni, .may_credit_i(to_credits), .beat_i(to_i.wr_rsp),
    .credit_o(to_o.wr_rsp_credit), .valid_o(valid[Wr]), .beat_o(wr), .pop_i(pop[Wr])
  );

  assign valid_o   = {valid[Wr], valid[Rd], valid[Req] && (valid[Data] || !req.cmd[5])};
  assign pop[Req]  = pop_i && stream_i == Req && index_i == last_beat(Req, req.cmd, req.num_beats);
  assign pop[Data] = pop_i && stream_i == Req && req.cmd[5];
  assign pop[Rd]   = pop_i && stream_i == Rd;
  assign pop[Wr]   = pop_i && stream_i == Wr;

  assign head_o[Req] = '{
    vc: req.vc, src: req.src_phys_acc_id, dst: req.dst_phys_acc_id, tag: req.tag,
    num_beats: req.num_beats, addr: req.addr, cmd: req.cmd, len: req.len, attr: req.attr,
    meta_data: req.meta_data, asi: req.asi, auth_tag: req.auth_tag, status: '0,
    offset: data.offset, last: data.last, poison: data.error, byte_en: data.byte_en, data: data.data
  };
  assign head_o[Rd] = '{
    vc: rd.vc, src: rd.src_phys_acc_id, dst: rd.dst_phys_acc_id, tag: rd.tag,
    num_beats: rd.num_beats, status: rd.status, auth_tag: rd.auth_tag,
    offset: rd.offset, last: rd.last, poison: rd.data_error, data: rd.data, default: '0
  };
  assign head_o[Wr] = '{
    vc: wr.vc, src: wr.src_phys_acc_id, dst: wr.dst_phys_acc_id, tag: wr.tag,
    status: wr.status, auth_tag: wr.auth_tag, default: '0
  };

  // Sending

  assign credit = {
    to_i.orig_data_credit, from_i.wr_rsp_credit, from_i.rd_rsp_credit, to_i.req_credit
  };

  for (genvar c = 0; c < 4; c++) begin : gen_channel
    ual_upli_credit_sender u_sender (
      .clk_i, .rst_ni, .connected_i(c == Rd || c == Wr ? from_connected : to_connected),
      .credit_i(credit[c]), .parity_error_o(unused_parity_error[c]), .port_i(2'd0),
      .can_pay_o(can_pay[c]), .spend_i(send[c]), .spend_vc_i(beat_i.vc), .pool_o(pool[c])
    );
  end

  assign fits_o[Req] = can_pay[Req][offer_i[Req].vc][0] &&
      (can_pay[Data][offer_i[Req].vc][offer_i[Req].num_beats] || !offer_i[Req].cmd[5]);
  assign fits_o[Rd] = can_pay[Rd][offer_i[Rd].vc][offer_i[Rd].num_beats];
  assign fits_o[Wr] = can_pay[Wr][offer_i[Wr].vc][0];

  assign send[Req]  = send_i && stream_i == Req && index_i == '0;
  assign send[Data] = send_i && stream_i == Req && beat_i.cmd[5];
  assign send[Rd]   = send_i && stream_i == Rd;
  assign send[Wr]   = send_i && stream_i == Wr;

  always_comb begin
    req_d  = '0;
    data_d = '0;
    rd_d   = '0;
    wr_d   = '0;
    if (send[Req]) begin
      req_d = '{
        vld: 1'b1, vld_parity: 1'b1, vc: beat_i.vc, pool: pool[Req], src_phys_acc_id: beat_i.src,
        dst_phys_acc_id: beat_i.dst, tag: beat_i.tag, num_beats: beat_i.num_beats,
        addr: beat_i.addr, cmd: beat_i.cmd, len: beat_i.len, attr: beat_i.attr,
        meta_data: beat_i.meta_data, asi: beat_i.asi, addr_parity: ^beat_i.addr,
        auth_tag: beat_i.auth_tag, default: '0
      };
      req_d.parity = req_parity(req_d);
    end
    if (send[Data]) begin
      data_d = '{
        vld: 1'b1, vld_parity: 1'b1, vc: beat_i.vc, pool: pool[Data], offset: beat_i.offset,
        last: beat_i.last, error: beat_i.poison, parity: data_parity(beat_i.data),
        byte_en_parity: ^beat_i.byte_en, byte_en: beat_i.byte_en, data: beat_i.data, default: '0
      };
      data_d.fields_parity = orig_data_fields_parity(data_d);
    end
    if (send[Rd]) begin
      rd_d = '{
        vld: 1'b1, vld_parity: 1'b1, vc: beat_i.vc, pool: pool[Rd], src_phys_acc_id: beat_i.src,
        dst_phys_acc_id: beat_i.dst, tag: beat_i.tag, num_beats: beat_i.num_beats,
        status: beat_i.status, offset: beat_i.offset, last: beat_i.last, data_error: beat_i.poison,
        data_parity: data_parity(beat_i.data), auth_tag: beat_i.auth_tag, data: beat_i.data,
        default: '0
      };
      rd_d.parity = rd_rsp_parity(rd_d);
    end
    if (send[Wr]) begin
      wr_d = '{
        vld: 1'b1, vld_parity: 1'b1, vc: beat_i.vc, pool: pool[Wr], src_phys_acc_id: beat_i.src,
        dst_phys_acc_id: beat_i.dst, tag: beat_i.tag, status: beat_i.status,
        auth_tag: beat_i.auth_tag, default: '0
      };
      wr_d.parity = wr_rsp_parity(wr_d);
    end
  end

  always_ff @(posedge clk_i) begin
    req_q  <= rst_ni ? req_d : '0;
    data_q <= rst_ni ? data_d : '0;
    rd_q   <= rst_ni ? rd_d : '0;
    wr_q   <= rst_ni ? wr_d : '0;
  end

  assign to_o.req       = req_q;
  assign to_o.orig_data = data_q;
  assign from_o.rd_rsp  = rd_q;
  assign from_o.wr_rsp  = wr_q;
endmodule
