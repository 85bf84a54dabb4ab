/// Only wires: both ends of the AXI bus are the peer's Python models, so it pays for no RTL.
module axi_wires (
  input logic         clk, rst,
  input logic [7:0]   axi_awid, axi_bid, axi_arid, axi_rid, axi_awlen, axi_arlen,
  input logic [31:0]  axi_awaddr, axi_araddr,
  input logic [2:0]   axi_awsize, axi_arsize,
  input logic [1:0]   axi_awburst, axi_arburst, axi_bresp, axi_rresp,
  input logic [511:0] axi_wdata, axi_rdata,
  input logic [63:0]  axi_wstrb,
  input logic         axi_wlast, axi_rlast,
  input logic         axi_awvalid, axi_wvalid, axi_bvalid, axi_arvalid, axi_rvalid,
  input logic         axi_awready, axi_wready, axi_bready, axi_arready, axi_rready
);
endmodule
