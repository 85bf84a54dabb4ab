/// A Switch: `ual_switch_core` with a `ual_station` on each of its stations. Only links leave it.
///
/// Link number station * NumPorts + port indexes the RS's control bits and the register bus. The
/// TLs offer no Shared Data Buffers and never back off.
module ual_switch
  import ual_upli_pkg::*;
#(
  /// 2 to 256.
  parameter  int unsigned NumStations         = 2,
  /// Built in each station: 1, 2 or 4. `bifurcation_i` must not ask for more.
  parameter  int unsigned NumPorts            = 2,
  /// See `ual_switch_core`.
  parameter  int unsigned NumRoutes           = 1024,
  parameter  int unsigned CoreHeadPoolCredits = 16,
  parameter  int unsigned CoreHeadVcCredits   = 4,
  parameter  int unsigned CoreDataPoolCredits = 16,
  parameter  int unsigned CoreDataVcCredits   = 4,
  /// See `ual_station`.
  parameter  int unsigned CacheRows           = 1024,
  parameter  int unsigned CacheWays           = 4,
  parameter  int unsigned CmdPoolCredits      = 96,
  parameter  int unsigned CmdVcCredits        = 2,
  parameter  int unsigned DataPoolCredits     = 320,
  parameter  int unsigned DataVcCredits       = 4,
  parameter  int unsigned UpliHeadPoolCredits = 16,
  parameter  int unsigned UpliHeadVcCredits   = 2,
  parameter  int unsigned UpliDataPoolCredits = 48,
  parameter  int unsigned UpliDataVcCredits   = 4,
  parameter  int unsigned ReplayFlits         = 64,
  parameter  int unsigned UartDWords          = 128,
  parameter  int unsigned Speed               = 800,
  localparam int unsigned NumLinks            = NumStations * NumPorts
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  /// Straps.
  input  logic [NumStations-1:0][1:0] bifurcation_i,
  input  logic                        auto_start_i,
  /// Every link carries AuthTags, and Responses keep their source ID.
  input  logic                        auth_i,

  /// Each link's RS, as in `ual_dl`.
  output logic [511:0]                tx_data_o[NumStations][NumPorts],
  output logic [NumLinks-1:0]         tx_valid_o,
  output logic [NumLinks-1:0]         tx_first_o,
  input  logic [NumLinks-1:0]         tx_ready_i,
  input  logic [NumLinks-1:0]         tx_group_start_i,
  input  logic [511:0]                rx_data_i[NumStations][NumPorts],
  input  logic [NumLinks-1:0]         rx_valid_i,
  input  logic [NumLinks-1:0]         rx_first_i,
  input  logic [NumLinks-1:0]         rx_error_i,
  input  logic [NumLinks-1:0]         rx_control_i,
  input  logic [NumLinks-1:0]         rs_fault_i,
  output logic [NumLinks-1:0]         link_up_o,

  /// The DLs' registers, at {link, `ual_dl_pkg::reg_e`}. An absent link's read as 0.
  input  logic [14:0]                 reg_addr_i,
  input  logic                        reg_write_i,
  input  logic [31:0]                 reg_wdata_i,
  input  logic                        reg_read_i,
  output logic [31:0]                 reg_rdata_o,

  /// See `ual_switch_core`.
  input  logic [NumStations-1:0]      route_write_i,
  input  logic [9:0]                  route_dst_i,
  input  logic [7:0]                  route_station_i,
  input  logic [1:0]                  route_port_i,
  input  logic [3:0]                  route_deny_i,
  input  logic [NumStations-1:0][3:0] relaxed_i,
  input  logic [NumStations-1:0]      inject_data_i,
  input  logic [NumStations-1:0]      inject_control_i,
  /// By station, for the core and every port of the TL together.
  input  logic [NumStations-1:0]      recover_i,
  output logic [NumStations-1:0]      drop_mode_o,
  output logic [NumStations-1:0]      control_error_o,
  output logic [NumStations-1:0]      data_error_o,
  output logic [NumStations-1:0]      denied_o,
  output logic [NumStations-1:0]      link_down_o,
  output logic [NumStations-1:0]      receive_error_o
);
  // Define this for smaller waves and a quicker build.
`ifdef UAL_TRACE_PORTS_ONLY
  /* verilator tracing_off */
`endif
  orig_t [NumStations-1:0] to_ingress, from_egress;  // Of the core.
  comp_t [NumStations-1:0] from_ingress, to_egress;
  logic [NumStations-1:0] core_drop_mode, core_control_error, core_data_error;
  logic [31:0] rdata[NumStations];
  logic [9:0] addressed_station;
  logic [1:0] addressed_port;

  assign addressed_station = reg_addr_i[14:5] >> $clog2(NumPorts);
  assign addressed_port    = reg_addr_i[6:5] & 2'(NumPorts - 1);

  ual_switch_core #(
    .NumStations    (NumStations),
    .NumRoutes      (NumRoutes),
    .HeadPoolCredits(CoreHeadPoolCredits),
    .HeadVcCredits  (CoreHeadVcCredits),
    .DataPoolCredits(CoreDataPoolCredits),
    .DataVcCredits  (CoreDataVcCredits)
  ) u_core (
    .ingress_i      (to_ingress),
    .ingress_o      (from_ingress),
    .egress_o       (from_egress),
    .egress_i       (to_egress),
    .drop_mode_o    (core_drop_mode),
    .control_error_o(core_control_error),
    .data_error_o   (core_data_error),
    .*
  );

  for (genvar s = 0; s < NumStations; s++) begin : gen_station
    localparam int unsigned First = s * NumPorts;

    logic [3:0] drop_mode, link_down, receive_error;
    logic selected, control_error, data_error;

    assign selected           = addressed_station == 10'(s);
    assign drop_mode_o[s]     = core_drop_mode[s] || drop_mode != '0;
    assign control_error_o[s] = core_control_error[s] || control_error;
    assign data_error_o[s]    = core_data_error[s] || data_error;
    assign link_down_o[s]     = link_down != '0;
    assign receive_error_o[s] = receive_error != '0;

    ual_station #(
      .NumPorts           (NumPorts),
      .CacheRows          (CacheRows),
      .CacheWays          (CacheWays),
      .CmdPoolCredits     (CmdPoolCredits),
      .CmdVcCredits       (CmdVcCredits),
      .DataPoolCredits    (DataPoolCredits),
      .DataVcCredits      (DataVcCredits),
      .UpliHeadPoolCredits(UpliHeadPoolCredits),
      .UpliHeadVcCredits  (UpliHeadVcCredits),
      .UpliDataPoolCredits(UpliDataPoolCredits),
      .UpliDataVcCredits  (UpliDataVcCredits),
      .ReplayFlits        (ReplayFlits),
      .UartDWords         (UartDWords),
      .Speed              (Speed)
    ) u_station (
      .clk_i,
      .rst_ni,
      .bifurcation_i               (bifurcation_i[s]),
      .in_switch_i                 (1'b1),
      .auto_start_i,
      .ingress_i                   (from_egress[s]),
      .ingress_o                   (to_egress[s]),
      .egress_o                    (to_ingress[s]),
      .egress_i                    (from_ingress[s]),
      .tx_data_o                   (tx_data_o[s]),
      .tx_valid_o                  (tx_valid_o[First+:NumPorts]),
      .tx_first_o                  (tx_first_o[First+:NumPorts]),
      .tx_ready_i                  (tx_ready_i[First+:NumPorts]),
      .tx_group_start_i            (tx_group_start_i[First+:NumPorts]),
      .rx_data_i                   (rx_data_i[s]),
      .rx_valid_i                  (rx_valid_i[First+:NumPorts]),
      .rx_first_i                  (rx_first_i[First+:NumPorts]),
      .rx_error_i                  (rx_error_i[First+:NumPorts]),
      .rx_control_i                (rx_control_i[First+:NumPorts]),
      .rs_fault_i                  (rs_fault_i[First+:NumPorts]),
      .link_up_o                   (link_up_o[First+:NumPorts]),
      .reg_addr_i                  ({addressed_port, reg_addr_i[4:0]}),
      .reg_write_i                 (reg_write_i && selected),
      .reg_wdata_i,
      .reg_read_i                  (reg_read_i && selected),
      .reg_rdata_o                 (rdata[s]),
      .auth_i,
      .compress_with_auth_i        (1'b0),
      .shared_data_i               (1'b0),
      .tx_cache_off_i              (1'b0),
      .rx_cache_off_i              (1'b0),
      .max_uncompressed_requests_i ('0),
      .max_compressed_requests_i   ('0),
      .max_uncompressed_responses_i('0),
      .max_compressed_responses_i  ('0),
      .max_flow_control_i          ('0),
      .inject_cache_fault_i        (1'b0),
      .recover_i                   (recover_i[s]),
      .drop_mode_o                 (drop_mode),
      .link_down_o                 (link_down),
      .receive_error_o             (receive_error),
      .control_error_o             (control_error),
      .data_error_o                (data_error)
    );
  end

  always_comb begin
    reg_rdata_o = '0;
    for (int s = 0; s < NumStations; s++) reg_rdata_o |= rdata[s];
  end
  /* verilator tracing_on */
endmodule
