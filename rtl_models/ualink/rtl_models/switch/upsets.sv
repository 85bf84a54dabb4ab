/// For simulation only, and no part of the design: the hook `upset_core`, which inverts a stored
/// bit of the latest beat that a station has put into `ual_switch_core`.
///
/// A bound module has no pins of its own. The core ignores its route pins while no table is
/// written, so they carry the order: `route_deny_i` is 1, with the station and the signal.
module ual_switch_upsets
  import ual_switch_pkg::*;
  import ual_upli_pkg::*;
#(
  parameter int unsigned NumStations = 4
) (
  input logic       clk_i,
  input logic       upset_i,
  input station_t   station_i,
  input logic [9:0] signal_i
);
  /* verilator tracing_off */
  /* verilator coverage_off */
  /* verilator lint_off MULTIDRIVEN */

  // In the order of the hook's list.
  typedef enum logic [9:0] {
    ReqTag, ReqAddr, ReqAuthTag, ReqRoute,
    OrigDataOffset, OrigDataByteEn, OrigData,
    RdRspTag, RdRspAuthTag, RdRspData, RdRspRoute,
    WrRspTag, WrRspAuthTag, WrRspRoute,
    ReqVld, OrigDataVld, RdRspVld, WrRspVld,
    ReqVldParity, OrigDataVldParity, RdRspVldParity, WrRspVldParity,
    ReqEgress, RdRspEgress, WrRspEgress
  } signal_e;

  localparam item_t WrongVc   = '{vc: 1, default: 0};
  localparam item_t WrongPort = '{egress: 1, default: 0};

  function automatic stored_req_t req_bit(logic [9:0] signal);
    req_bit                  = '0;
    req_bit.beat.tag[0]      = signal == ReqTag;
    req_bit.beat.addr[8]     = signal == ReqAddr;
    req_bit.beat.auth_tag[0] = signal == ReqAuthTag;
    req_bit.beat.vld         = signal == ReqVld;
    req_bit.beat.vld_parity  = signal == ReqVldParity;
  endfunction

  function automatic orig_data_t orig_data_bit(logic [9:0] signal);
    orig_data_bit            = '0;
    orig_data_bit.offset[0]  = signal == OrigDataOffset;
    orig_data_bit.byte_en[0] = signal == OrigDataByteEn;
    orig_data_bit.data[511]  = signal == OrigData;
    orig_data_bit.vld        = signal == OrigDataVld;
    orig_data_bit.vld_parity = signal == OrigDataVldParity;
  endfunction

  function automatic stored_rd_rsp_t rd_rsp_bit(logic [9:0] signal);
    rd_rsp_bit                  = '0;
    rd_rsp_bit.beat.tag[0]      = signal == RdRspTag;
    rd_rsp_bit.beat.auth_tag[0] = signal == RdRspAuthTag;
    rd_rsp_bit.beat.data[0]     = signal == RdRspData;
    rd_rsp_bit.beat.vld         = signal == RdRspVld;
    rd_rsp_bit.beat.vld_parity  = signal == RdRspVldParity;
  endfunction

  function automatic stored_wr_rsp_t wr_rsp_bit(logic [9:0] signal);
    wr_rsp_bit                  = '0;
    wr_rsp_bit.beat.tag[0]      = signal == WrRspTag;
    wr_rsp_bit.beat.auth_tag[0] = signal == WrRspAuthTag;
    wr_rsp_bit.beat.vld         = signal == WrRspVld;
    wr_rsp_bit.beat.vld_parity  = signal == WrRspVldParity;
  endfunction

  `define UAL_UPSET_BEAT(plane, part, mask) \
    begin \
      int latest_q[NumStations]; \
      always @(posedge clk_i) begin \
        for (int s = 0; s < NumStations; s++) begin \
          if (plane.store_``part[s]) begin \
            latest_q[s] <= plane.part``_in[s].ingress * plane.Depth + plane.part``_in[s].slot; \
          end \
        end \
        if (upset_i && mask(signal_i) != 0) begin \
          plane.gen_``part``_buffer.u_buffer.beats_q[latest_q[station_i]] <= \
              plane.gen_``part``_buffer.u_buffer.beats_q[latest_q[station_i]] ^ mask(signal_i); \
        end \
      end \
    end

  `define UAL_UPSET_ROUTE(plane, vc_signal, port_signal) \
    for (genvar s = 0; s < NumStations; s++) begin \
      int latest_q; \
      always @(posedge clk_i) begin \
        if (plane.store_head[s]) begin \
          latest_q <= plane.gen_station[s].u_queue.start.port_id * plane.Depth + \
                      plane.head_in[s].slot; \
        end \
        if (upset_i && station_i == s && signal_i inside {vc_signal, port_signal}) begin \
          plane.gen_station[s].u_queue.items_q[latest_q] <= \
              plane.gen_station[s].u_queue.items_q[latest_q] ^ \
              (signal_i == vc_signal ? WrongVc : WrongPort); \
        end \
      end \
    end

  if (1) `UAL_UPSET_BEAT(u_requests, head, req_bit)
  if (1) `UAL_UPSET_BEAT(u_requests, data, orig_data_bit)
  if (1) `UAL_UPSET_BEAT(u_read_responses, data, rd_rsp_bit)
  if (1) `UAL_UPSET_BEAT(u_write_responses, head, wr_rsp_bit)
  `UAL_UPSET_ROUTE(u_requests, ReqRoute, ReqEgress)
  `UAL_UPSET_ROUTE(u_read_responses, RdRspRoute, RdRspEgress)
  `UAL_UPSET_ROUTE(u_write_responses, WrRspRoute, WrRspEgress)

  `undef UAL_UPSET_BEAT
  `undef UAL_UPSET_ROUTE
endmodule

bind ual_switch_core ual_switch_upsets #(
  .NumStations(NumStations)
) u_upsets (
  .clk_i,
  .upset_i  (route_write_i == '0 && route_deny_i == 4'd1),
  .station_i(route_station_i),
  .signal_i (route_dst_i)
);
