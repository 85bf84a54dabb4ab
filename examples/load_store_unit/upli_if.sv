// One UPLI channel and its credit return. beat_t is one of the four beat structs of upli_pkg.
interface upli_chan_if #(parameter type beat_t = upli_pkg::req_t);
  logic              vld, vld_parity;
  beat_t             beat;
  logic [3:0]        credit_vld, credit_init_done;
  logic              credit_vld_parity;
  upli_pkg::credit_t credit;

  modport sender(output vld, vld_parity, beat,
                 input credit_vld, credit_vld_parity, credit, credit_init_done);
  modport receiver(input vld, vld_parity, beat,
                   output credit_vld, credit_vld_parity, credit, credit_init_done);
endinterface

// The connection handshake.
interface upli_conn_if;
  logic orig_clk_req, orig_clk_ack, comp_clk_req, comp_clk_ack;

  modport originator(output orig_clk_req, orig_clk_ack, input comp_clk_req, comp_clk_ack);
  modport completer(input orig_clk_req, orig_clk_ack, output comp_clk_req, comp_clk_ack);
endinterface
