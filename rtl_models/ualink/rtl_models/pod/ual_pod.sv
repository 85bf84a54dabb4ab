/// A pod without its cables: a `ual_switch` of x4 stations, and a `ual_accelerator` for each.
///
/// The RTL ends at the DL Flit, so both ends of every link are ports here. Those of Accelerator n
/// start with `acc_` and have index n. The others are the Switch's.
module ual_pod
  import ual_upli_pkg::*;
#(
  /// Of the Switch, 2 to 256.
  parameter  int unsigned NumStations     = 4,
  /// See `ual_switch` and `ual_accelerator`.
  parameter  int unsigned NumRoutes       = 1024,
  parameter  int unsigned NumTags         = 32,
  parameter  int unsigned NumCommands     = 64,
  parameter  int unsigned MemBytes        = 16384,
  /// At both ends of every link. See `ual_station`.
  parameter  int unsigned CacheRows       = 1024,
  parameter  int unsigned CacheWays       = 4,
  parameter  int unsigned CmdPoolCredits  = 96,
  parameter  int unsigned CmdVcCredits    = 2,
  parameter  int unsigned DataPoolCredits = 320,
  parameter  int unsigned DataVcCredits   = 4,
  parameter  int unsigned ReplayFlits     = 64,
  parameter  int unsigned UartDWords      = 128,
  localparam type         id_t            = logic [$clog2(NumCommands)-1:0]
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  /// A strap of every DL.
  input  logic                        auto_start_i,

  /// The DLs' registers, at {link, `ual_dl_pkg::reg_e`}. Accelerator n has link NumStations + n.
  input  logic [14:0]                 reg_addr_i,
  input  logic                        reg_write_i,
  input  logic [31:0]                 reg_wdata_i,
  input  logic                        reg_read_i,
  output logic [31:0]                 reg_rdata_o,

  /// See `ual_switch`.
  output logic [511:0]                tx_data_o[NumStations],
  output logic [NumStations-1:0]      tx_valid_o,
  output logic [NumStations-1:0]      tx_first_o,
  input  logic [NumStations-1:0]      tx_ready_i,
  input  logic [NumStations-1:0]      tx_group_start_i,
  input  logic [511:0]                rx_data_i[NumStations],
  input  logic [NumStations-1:0]      rx_valid_i,
  input  logic [NumStations-1:0]      rx_first_i,
  input  logic [NumStations-1:0]      rx_error_i,
  input  logic [NumStations-1:0]      rx_control_i,
  input  logic [NumStations-1:0]      rs_fault_i,
  output logic [NumStations-1:0]      link_up_o,
  input  logic [NumStations-1:0]      route_write_i,
  input  logic [9:0]                  route_dst_i,
  input  logic [7:0]                  route_station_i,
  input  logic [1:0]                  route_port_i,
  input  logic [3:0]                  route_deny_i,
  input  logic [NumStations-1:0][3:0] relaxed_i,
  input  logic [NumStations-1:0]      inject_data_i,
  input  logic [NumStations-1:0]      inject_control_i,
  input  logic [NumStations-1:0]      recover_i,
  output logic [NumStations-1:0]      drop_mode_o,
  output logic [NumStations-1:0]      control_error_o,
  output logic [NumStations-1:0]      data_error_o,
  output logic [NumStations-1:0]      denied_o,
  output logic [NumStations-1:0]      link_down_o,
  output logic [NumStations-1:0]      receive_error_o,

  /// See `ual_accelerator`.
  output logic [511:0]                acc_tx_data_o[NumStations],
  output logic [NumStations-1:0]      acc_tx_valid_o,
  output logic [NumStations-1:0]      acc_tx_first_o,
  input  logic [NumStations-1:0]      acc_tx_ready_i,
  input  logic [NumStations-1:0]      acc_tx_group_start_i,
  input  logic [511:0]                acc_rx_data_i[NumStations],
  input  logic [NumStations-1:0]      acc_rx_valid_i,
  input  logic [NumStations-1:0]      acc_rx_first_i,
  input  logic [NumStations-1:0]      acc_rx_error_i,
  input  logic [NumStations-1:0]      acc_rx_control_i,
  input  logic [NumStations-1:0]      acc_rs_fault_i,
  output logic [NumStations-1:0]      acc_link_up_o,
  input  logic [9:0]                  acc_id_i[NumStations],
  input  logic                        acc_cmd_valid_i[NumStations],
  output logic                        acc_cmd_ready_o[NumStations],
  input  id_t                         acc_cmd_id_i[NumStations],
  input  logic [5:0]                  acc_cmd_code_i[NumStations],
  input  logic [9:0]                  acc_cmd_dst_i[NumStations],
  input  logic [56:0]                 acc_cmd_addr_i[NumStations],
  input  logic [11:0]                 acc_cmd_size_i[NumStations],
  input  logic [1:0]                  acc_cmd_num_beats_i[NumStations],
  input  logic [1:0]                  acc_cmd_vc_i[NumStations],
  input  logic [1:0]                  acc_cmd_asi_i[NumStations],
  input  logic [7:0]                  acc_cmd_attr_i[NumStations],
  input  logic [7:0]                  acc_cmd_meta_data_i[NumStations],
  input  logic                        acc_wdata_valid_i[NumStations],
  output logic                        acc_wdata_ready_o[NumStations],
  input  logic [511:0]                acc_wdata_i[NumStations],
  input  logic [63:0]                 acc_wdata_byte_en_i[NumStations],
  output logic                        acc_rdata_valid_o[NumStations],
  output id_t                         acc_rdata_id_o[NumStations],
  output logic [11:0]                 acc_rdata_position_o[NumStations],
  output logic [5:0]                  acc_rdata_size_o[NumStations],
  output logic [511:0]                acc_rdata_o[NumStations],
  output logic                        acc_cpl_valid_o[NumStations],
  input  logic                        acc_cpl_ready_i[NumStations],
  output id_t                         acc_cpl_id_o[NumStations],
  output logic [3:0]                  acc_cpl_status_o[NumStations],
  output logic                        acc_cpl_poisoned_o[NumStations],
  input  logic [31:0]                 acc_watchdog_limit_i[NumStations],
  output logic                        acc_isolated_o[NumStations],
  input  logic                        acc_recover_i[NumStations],
  output logic                        acc_recovering_o[NumStations],
  output logic                        acc_drop_mode_o[NumStations],
  output logic                        acc_control_error_o[NumStations],
  output logic                        acc_data_error_o[NumStations],
  output logic                        acc_link_down_o[NumStations],
  output logic                        acc_receive_error_o[NumStations]
);
  // Define this for smaller waves and a quicker build.
`ifdef UAL_TRACE_PORTS_ONLY
  /* verilator tracing_off */
`endif
  logic [511:0] tx_data[NumStations][1], rx_data[NumStations][1];
  logic [31:0] switch_rdata, rdata[NumStations];

  ual_switch #(
    .NumStations    (NumStations),
    .NumPorts       (1),
    .NumRoutes      (NumRoutes),
    .CacheRows      (CacheRows),
    .CacheWays      (CacheWays),
    .CmdPoolCredits (CmdPoolCredits),
    .CmdVcCredits   (CmdVcCredits),
    .DataPoolCredits(DataPoolCredits),
    .DataVcCredits  (DataVcCredits),
    .ReplayFlits    (ReplayFlits),
    .UartDWords     (UartDWords)
  ) u_switch (
    .bifurcation_i({NumStations{OneX4}}),
    .auth_i       (1'b0),
    .tx_data_o    (tx_data),
    .rx_data_i    (rx_data),
    .reg_rdata_o  (switch_rdata),
    .*
  );

  for (genvar n = 0; n < NumStations; n++) begin : gen_accelerator
    logic selected;

    assign tx_data_o[n]  = tx_data[n][0];
    assign rx_data[n][0] = rx_data_i[n];
    assign selected      = reg_addr_i[14:5] == 10'(NumStations + n);

    ual_accelerator #(
      .NumTags        (NumTags),
      .NumCommands    (NumCommands),
      .MemBytes       (MemBytes),
      .CacheRows      (CacheRows),
      .CacheWays      (CacheWays),
      .CmdPoolCredits (CmdPoolCredits),
      .CmdVcCredits   (CmdVcCredits),
      .DataPoolCredits(DataPoolCredits),
      .DataVcCredits  (DataVcCredits),
      .ReplayFlits    (ReplayFlits),
      .UartDWords     (UartDWords)
    ) u_accelerator (
      .clk_i,
      .rst_ni,
      .acc_id_i        (acc_id_i[n]),
      .auto_start_i,
      .tx_data_o       (acc_tx_data_o[n]),
      .tx_valid_o      (acc_tx_valid_o[n]),
      .tx_first_o      (acc_tx_first_o[n]),
      .tx_ready_i      (acc_tx_ready_i[n]),
      .tx_group_start_i(acc_tx_group_start_i[n]),
      .rx_data_i       (acc_rx_data_i[n]),
      .rx_valid_i      (acc_rx_valid_i[n]),
      .rx_first_i      (acc_rx_first_i[n]),
      .rx_error_i      (acc_rx_error_i[n]),
      .rx_control_i    (acc_rx_control_i[n]),
      .rs_fault_i      (acc_rs_fault_i[n]),
      .link_up_o       (acc_link_up_o[n]),
      .reg_addr_i      (reg_addr_i[4:0]),
      .reg_write_i     (reg_write_i && selected),
      .reg_wdata_i,
      .reg_read_i      (reg_read_i && selected),
      .reg_rdata_o     (rdata[n]),
      .cmd_valid_i     (acc_cmd_valid_i[n]),
      .cmd_ready_o     (acc_cmd_ready_o[n]),
      .cmd_id_i        (acc_cmd_id_i[n]),
      .cmd_code_i      (acc_cmd_code_i[n]),
      .cmd_dst_i       (acc_cmd_dst_i[n]),
      .cmd_addr_i      (acc_cmd_addr_i[n]),
      .cmd_size_i      (acc_cmd_size_i[n]),
      .cmd_num_beats_i (acc_cmd_num_beats_i[n]),
      .cmd_vc_i        (acc_cmd_vc_i[n]),
      .cmd_asi_i       (acc_cmd_asi_i[n]),
      .cmd_attr_i      (acc_cmd_attr_i[n]),
      .cmd_meta_data_i (acc_cmd_meta_data_i[n]),
      .wdata_valid_i   (acc_wdata_valid_i[n]),
      .wdata_ready_o   (acc_wdata_ready_o[n]),
      .wdata_i         (acc_wdata_i[n]),
      .wdata_byte_en_i (acc_wdata_byte_en_i[n]),
      .rdata_valid_o   (acc_rdata_valid_o[n]),
      .rdata_id_o      (acc_rdata_id_o[n]),
      .rdata_position_o(acc_rdata_position_o[n]),
      .rdata_size_o    (acc_rdata_size_o[n]),
      .rdata_o         (acc_rdata_o[n]),
      .cpl_valid_o     (acc_cpl_valid_o[n]),
      .cpl_ready_i     (acc_cpl_ready_i[n]),
      .cpl_id_o        (acc_cpl_id_o[n]),
      .cpl_status_o    (acc_cpl_status_o[n]),
      .cpl_poisoned_o  (acc_cpl_poisoned_o[n]),
      .watchdog_limit_i(acc_watchdog_limit_i[n]),
      .isolated_o      (acc_isolated_o[n]),
      .recover_i       (acc_recover_i[n]),
      .recovering_o    (acc_recovering_o[n]),
      .drop_mode_o     (acc_drop_mode_o[n]),
      .control_error_o (acc_control_error_o[n]),
      .data_error_o    (acc_data_error_o[n]),
      .link_down_o     (acc_link_down_o[n]),
      .receive_error_o (acc_receive_error_o[n])
    );
  end

  always_comb begin
    reg_rdata_o = switch_rdata;
    for (int n = 0; n < NumStations; n++) reg_rdata_o |= rdata[n];
  end
  /* verilator tracing_on */
endmodule
