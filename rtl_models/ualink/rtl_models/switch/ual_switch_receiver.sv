/// Checks the beats that reach one station (3.1.2), describes the well-formed ones to the planes
/// and gives them the form in which they are stored. Combinational, but for fault injection.
///
/// Bad data is poisoned here. The parity that it came with is checked on the very wires from
/// which the stored parity is made, so the two protections overlap (3.1.1).
module ual_switch_receiver
  import ual_switch_pkg::*;
  import ual_upli_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [1:0] bifurcation_i,
  input  req_t       req_i,
  input  orig_data_t orig_data_i,
  input  rd_rsp_t    rd_rsp_i,
  input  wr_rsp_t    wr_rsp_i,
  /// The station takes the beats of this cycle.
  input  logic       accept_i,
  /// Pulses that arm a flip of one stored bit of the next Request with data.
  input  logic       inject_data_i,
  input  logic       inject_control_i,

  output arrival_t [NumPlanes-1:0] arrival_o,
  output stored_req_t              req_o,
  output orig_data_t               orig_data_o,
  output stored_rd_rsp_t           rd_rsp_o,
  output stored_wr_rsp_t           wr_rsp_o,
  /// A beat has bad control parity or names a missing port. It is left out of `arrival_o`.
  output logic                     control_error_o,
  output logic                     data_error_o
);
  logic [1:0] max_port;
  logic req_vld_bad, req_fields_bad, req_addr_bad, req_bad;
  logic orig_vld_bad, orig_fields_bad, orig_bad, orig_data_bad, byte_en_bad, orig_poison;
  logic rd_vld_bad, rd_fields_bad, rd_bad, rd_data_bad, rd_poison;
  logic wr_vld_bad, wr_fields_bad, wr_bad;
  logic [7:0] orig_parity, rd_parity;
  logic req_has_data, flip_data_q, flip_control_q, inject;
  beats_t req_beats, rd_beats;
  order_t req_order, rd_order, wr_order;

  /// Equal for equal 256-byte regions. Regions that collide merely stay in order.
  function automatic logic [7:0] region_hash(logic [56:0] addr);
    logic [63:0] folded = 64'(addr) >> 8;
    folded ^= folded >> 32;
    folded ^= folded >> 16;
    return folded[15:8] ^ folded[7:0];
  endfunction

  assign max_port = last_port(bifurcation_i);

  assign req_vld_bad     = req_i.vld_parity != req_i.vld;
  assign req_fields_bad  = req_i.parity != req_parity(req_i);
  assign req_addr_bad    = req_i.addr_parity != ^req_i.addr;
  assign orig_vld_bad    = orig_data_i.vld_parity != orig_data_i.vld;
  assign orig_fields_bad = orig_data_i.fields_parity != orig_data_fields_parity(orig_data_i);
  assign rd_vld_bad      = rd_rsp_i.vld_parity != rd_rsp_i.vld;
  assign rd_fields_bad   = rd_rsp_i.parity != rd_rsp_parity(rd_rsp_i);
  assign wr_vld_bad      = wr_rsp_i.vld_parity != wr_rsp_i.vld;
  assign wr_fields_bad   = wr_rsp_i.parity != wr_rsp_parity(wr_rsp_i);

  assign req_bad  = req_vld_bad ||
                    (req_i.vld && (req_fields_bad || req_addr_bad || req_i.port_id > max_port));
  assign orig_bad = orig_vld_bad ||
                    (orig_data_i.vld && (orig_fields_bad || orig_data_i.port_id > max_port));
  assign rd_bad   = rd_vld_bad || (rd_rsp_i.vld && (rd_fields_bad || rd_rsp_i.port_id > max_port));
  assign wr_bad   = wr_vld_bad || (wr_rsp_i.vld && (wr_fields_bad || wr_rsp_i.port_id > max_port));

  assign orig_parity   = data_parity(orig_data_i.data);
  assign rd_parity     = data_parity(rd_rsp_i.data);
  assign orig_data_bad = orig_data_i.vld && orig_data_i.parity != orig_parity;
  assign byte_en_bad   = orig_data_i.vld && orig_data_i.byte_en_parity != ^orig_data_i.byte_en;
  assign rd_data_bad   = rd_rsp_i.vld && rd_rsp_i.data_parity != rd_parity;
  assign orig_poison   = orig_data_i.error || orig_data_bad || byte_en_bad;
  assign rd_poison     = rd_rsp_i.data_error || rd_data_bad;

  assign control_error_o = req_bad || orig_bad || rd_bad || wr_bad;
  assign data_error_o    = accept_i && (orig_data_bad || byte_en_bad || rd_data_bad);

  assign req_has_data = req_i.cmd[5];
  assign req_beats    = req_has_data ? beats_t'(req_i.num_beats) + 3'd1 : '0;
  assign rd_beats     = beats_t'(rd_rsp_i.num_beats) + 3'd1;

  // What non-strict mode must keep in order (2.7.8, 2.7.9).
  assign req_order = '{ordered: 1'b1, key: {req_i.vc, region_hash(req_i.addr)}};
  assign rd_order  = '{ordered: rd_rsp_i.num_beats == '0, key: '0};
  assign wr_order  = '{ordered: 1'b0, key: '0};

  assign arrival_o[Requests] = '{
      head: {req_i.vld && !req_bad, req_i.port_id, req_i.vc, req_i.pool},
      data: {orig_data_i.vld && !orig_bad, orig_data_i.port_id, orig_data_i.vc, orig_data_i.pool},
      beats: req_beats,
      order: req_order
  };
  assign arrival_o[ReadResponses] = '{
      head: '0,
      data: {rd_rsp_i.vld && !rd_bad, rd_rsp_i.port_id, rd_rsp_i.vc, rd_rsp_i.pool},
      beats: rd_beats,
      order: rd_order
  };
  assign arrival_o[WriteResponses] = '{
      head: {wr_rsp_i.vld && !wr_bad, wr_rsp_i.port_id, wr_rsp_i.vc, wr_rsp_i.pool},
      data: '0,
      beats: '0,
      order: wr_order
  };

  assign inject = accept_i && req_i.vld && req_has_data;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      flip_data_q    <= 1'b0;
      flip_control_q <= 1'b0;
    end else begin
      flip_data_q    <= inject_data_i || (flip_data_q && !inject);
      flip_control_q <= inject_control_i || (flip_control_q && !inject);
    end
  end

  always_comb begin
    req_o.beat         = req_i;
    req_o.extra_parity = ^{req_i.asi, req_i.auth_tag};
    req_o.beat.tag[0]  = req_i.tag[0] ^ (inject && flip_control_q);
  end

  always_comb begin
    orig_data_o                = orig_data_i;
    orig_data_o.error          = orig_poison;
    orig_data_o.fields_parity  = orig_data_i.fields_parity ^ orig_data_i.error ^ orig_poison;
    orig_data_o.parity         = orig_parity;
    orig_data_o.byte_en_parity = ^orig_data_i.byte_en;
    orig_data_o.data[0]        = orig_data_i.data[0] ^ (inject && flip_data_q);
  end

  always_comb begin
    rd_rsp_o.beat             = rd_rsp_i;
    rd_rsp_o.extra_parity     = ^rd_rsp_i.auth_tag;
    rd_rsp_o.beat.data_error  = rd_poison;
    rd_rsp_o.beat.parity      = rd_rsp_i.parity ^ rd_rsp_i.data_error ^ rd_poison;
    rd_rsp_o.beat.data_parity = rd_parity;
  end

  assign wr_rsp_o = '{extra_parity: ^wr_rsp_i.auth_tag, beat: wr_rsp_i};
endmodule
