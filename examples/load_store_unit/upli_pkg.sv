// UPLI beats, encodings and parity groups (UALink 200 Rev 1.0, section 2.7). All parity is even.
package upli_pkg;
  localparam logic [5:0] CMD_READ = 6'h03, CMD_WRITE = 6'h28, CMD_WRITE_FULL = 6'h29;
  localparam logic [3:0] ST_OKAY = 4'h0, ST_DECODE_ERROR = 4'h3, ST_CMPTO = 4'h8, ST_ISOLATE = 4'hF;

  typedef struct packed {
    logic [1:0]  port_id, asi;
    logic [63:0] auth_tag;
    logic [9:0]  src_phys_acc_id, dst_phys_acc_id;
    logic [10:0] tag;
    logic [1:0]  num_beats;
    logic [56:0] addr;
    logic [5:0]  cmd, len;
    logic [7:0]  attr, meta_data;
    logic [1:0]  vc;
    logic        pool, addr_parity, parity;
  } req_t;

  typedef struct packed {
    logic [1:0]   port_id;
    logic [511:0] data;
    logic [63:0]  byte_en;
    logic [1:0]   offset;
    logic         last, error;
    logic [1:0]   vc;
    logic         pool;
    logic [7:0]   data_parity;
    logic         byte_en_parity, fields_parity;
  } orig_data_t;

  typedef struct packed {
    logic [1:0]   port_id;
    logic [63:0]  auth_tag;
    logic [9:0]   src_phys_acc_id, dst_phys_acc_id;
    logic [10:0]  tag;
    logic [1:0]   num_beats;
    logic [511:0] data;
    logic [3:0]   status;
    logic [1:0]   offset;
    logic         last, data_error;
    logic [1:0]   vc;
    logic         pool;
    logic [7:0]   data_parity;
    logic         parity;
  } rd_rsp_t;

  typedef struct packed {
    logic [1:0]  port_id;
    logic [63:0] auth_tag;
    logic [9:0]  src_phys_acc_id, dst_phys_acc_id;
    logic [10:0] tag;
    logic [3:0]  status;
    logic [1:0]  vc;
    logic        pool, parity;
  } wr_rsp_t;

  // Indexed by port: vc[2] is *CreditPort2VC.
  typedef struct packed {
    logic [3:0]      pool;
    logic [3:0][1:0] vc, num;
    logic            parity;
  } credit_t;

  // The signal tables leave pool, asi and auth_tag out of the beats' parity groups.
  function automatic logic req_parity(req_t b);
    return ^{b.tag, b.len, b.attr, b.cmd, b.meta_data, b.vc, b.src_phys_acc_id, b.dst_phys_acc_id,
             b.port_id, b.num_beats};
  endfunction

  function automatic logic orig_data_parity(orig_data_t b);
    return ^{b.last, b.error, b.offset, b.port_id, b.vc};
  endfunction

  function automatic logic rd_rsp_parity(rd_rsp_t b);
    return ^{b.tag, b.status, b.offset, b.last, b.num_beats, b.vc, b.src_phys_acc_id,
             b.dst_phys_acc_id, b.port_id, b.data_error};
  endfunction

  function automatic logic wr_rsp_parity(wr_rsp_t b);
    return ^{b.tag, b.status, b.src_phys_acc_id, b.dst_phys_acc_id, b.port_id, b.vc};
  endfunction

  function automatic logic credit_parity(credit_t c);
    return ^{c.pool, c.vc, c.num};
  endfunction

  function automatic logic [7:0] lane_parity(logic [511:0] data);
    for (int i = 0; i < 8; i++) lane_parity[i] = ^data[64*i+:64];
  endfunction
endpackage
