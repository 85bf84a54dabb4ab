/// The wires of a UPLI interface (2.7, 4.3), their encodings and their parity (3.1.1).
/// A member's path spells its signal's name: `req_credit.port[2].num` is ReqCreditPort2Num.
package ual_upli_pkg;

  /// How a station's four lanes are split (2.5).
  typedef enum logic [1:0] {
    OneX4  = 2'd0,
    TwoX2  = 2'd1,
    FourX1 = 2'd2
  } bifurcation_e;

  /// ReqCmd (2.7.4.6). The vendor ranges are recognised by the functions below.
  typedef enum logic [5:0] {
    CmdRead      = 6'h03,
    CmdWrite     = 6'h28,
    CmdWriteFull = 6'h29,
    CmdMessage   = 6'h2A,
    CmdAtomicR   = 6'h30,
    CmdAtomicNR  = 6'h32
  } cmd_e;

  /// ReqMetaData of a UPLI Write Message (2.7.4.7). Types from 0xF0 up are the vendor's.
  typedef enum logic [7:0] {
    MsgNop          = 8'h00,
    MsgKeyRollReq   = 8'h01,
    MsgKeyRollRdRsp = 8'h02,
    MsgKeyRollWrRsp = 8'h03
  } message_e;

  /// RdRspStatus and WrRspStatus (2.7.5.1, 2.7.6.1).
  typedef enum logic [3:0] {
    StatusOkay                = 4'd0,
    StatusTargetAbort         = 4'd2,
    StatusDecodeError         = 4'd3,
    StatusProtectionViolation = 4'd6,
    StatusCmpto               = 4'd8,
    StatusIsolate             = 4'd15
  } status_e;

  typedef struct packed {
    logic        vld;
    logic        vld_parity;
    logic [1:0]  port_id;
    logic [1:0]  vc;
    logic        pool;             // Paid for with a pool credit, not one of the VC.
    logic [9:0]  src_phys_acc_id;
    logic [9:0]  dst_phys_acc_id;
    logic [10:0] tag;
    logic [1:0]  num_beats;        // OrigData beats - 1.
    logic [56:0] addr;
    logic [5:0]  cmd;
    logic [5:0]  len;              // Doublewords - 1.
    logic [7:0]  attr;
    logic [7:0]  meta_data;
    logic [1:0]  asi;
    logic        parity;
    logic        addr_parity;
    logic [63:0] auth_tag;
  } req_t;

  // Wide members come last, here and below: word-aligned fields simulate faster.
  typedef struct packed {
    logic         vld;
    logic         vld_parity;
    logic [1:0]   port_id;
    logic [1:0]   vc;
    logic         pool;
    logic [1:0]   offset;
    logic         last;
    logic         error;           // Poison.
    logic [7:0]   parity;          // Of `data`.
    logic         byte_en_parity;
    logic         fields_parity;
    logic [63:0]  byte_en;
    logic [511:0] data;
  } orig_data_t;

  typedef struct packed {
    logic         vld;
    logic         vld_parity;
    logic [1:0]   port_id;
    logic [1:0]   vc;
    logic         pool;
    logic [9:0]   src_phys_acc_id;
    logic [9:0]   dst_phys_acc_id;
    logic [10:0]  tag;
    logic [1:0]   num_beats;       // Beats - 1, or 0 on every beat in single-beat mode.
    logic [3:0]   status;
    logic [1:0]   offset;
    logic         last;
    logic         data_error;      // Poison.
    logic [7:0]   data_parity;
    logic         parity;
    logic [63:0]  auth_tag;
    logic [511:0] data;
  } rd_rsp_t;

  typedef struct packed {
    logic        vld;
    logic        vld_parity;
    logic [1:0]  port_id;
    logic [1:0]  vc;
    logic        pool;
    logic [9:0]  src_phys_acc_id;
    logic [9:0]  dst_phys_acc_id;
    logic [10:0] tag;
    logic [3:0]  status;
    logic        parity;
    logic [63:0] auth_tag;
  } wr_rsp_t;

  typedef struct packed {
    logic [1:0] vc;
    logic [1:0] num;  // Credits - 1.
  } credit_port_t;

  /// One channel's credit signals, driven by its receiver. Vectors are indexed by port.
  typedef struct packed {
    logic [3:0]         vld;
    logic [3:0]         pool;
    logic [3:0]         init_done;
    credit_port_t [3:0] port;
    logic               vld_parity;
    logic               parity;
  } credit_t;

  /// All that an Originator drives.
  typedef struct packed {
    logic       orig_clk_req;
    logic       orig_clk_ack;
    credit_t    rd_rsp_credit;
    credit_t    wr_rsp_credit;
    req_t       req;
    orig_data_t orig_data;
  } orig_t;

  /// All that a Completer drives.
  typedef struct packed {
    logic    comp_clk_req;
    logic    comp_clk_ack;
    credit_t req_credit;
    credit_t orig_data_credit;
    wr_rsp_t wr_rsp;
    rd_rsp_t rd_rsp;
  } comp_t;

  /// Not a UPLI signal: tells `ual_upli_credit_returner` that one beat's buffer is free.
  typedef struct packed {
    logic       vld;
    logic [1:0] port_id;
    logic [1:0] vc;
    logic       pool;
  } refund_t;

  /// The highest port number in use, which is also a mask for port numbers.
  function automatic logic [1:0] last_port(logic [1:0] bifurcation);
    return bifurcation == OneX4 ? 2'd0 : bifurcation == TwoX2 ? 2'd1 : 2'd3;
  endfunction

  function automatic logic is_vendor_read(logic [5:0] cmd);
    return cmd inside {[6'h08 : 6'h0F]};
  endfunction

  function automatic logic is_vendor_write(logic [5:0] cmd);
    return cmd inside {[6'h2C : 6'h2F]};
  endfunction

  function automatic logic is_vendor_atomic(logic [5:0] cmd);
    return cmd >= 6'h3C;
  endfunction

  function automatic logic is_vendor(logic [5:0] cmd);
    return is_vendor_read(cmd) || is_vendor_write(cmd) || is_vendor_atomic(cmd);
  endfunction

  /// Commands whose footprint is the range that ReqAddr and ReqLen give.
  function automatic logic is_read_or_write(logic [5:0] cmd);
    return cmd inside {CmdRead, CmdWrite, CmdWriteFull};
  endfunction

  function automatic logic is_atomic(logic [5:0] cmd);
    return cmd inside {CmdAtomicR, CmdAtomicNR};
  endfunction

  function automatic logic is_reserved(logic [5:0] cmd);
    return !(is_read_or_write(cmd) || is_atomic(cmd) || cmd == CmdMessage || is_vendor(cmd));
  endfunction

  /// Beats - 1 of a legal Read or Write that starts at doubleword ReqAddr[5:2] of its block.
  function automatic logic [1:0] last_offset(logic [3:0] dword, logic [5:0] len);
    return 2'((6'(dword) + len) >> 4);
  endfunction

  /// Whether a range that starts at doubleword ReqAddr[7:2] leaves its 256-byte region.
  function automatic logic crosses_region(logic [5:0] dword, logic [5:0] len);
    return 7'(dword) + 7'(len) > 7'd63;
  endfunction

  // Each function below gives the right value of a parity signal. Those that are not here are
  // the XOR of one signal: VldParity, CreditVldParity, ReqAddrParity and OrigDataByteEnParity.

  function automatic logic req_parity(req_t r);
    req_t unused_uncovered = r;
    logic routing = ^{r.port_id, r.vc, r.src_phys_acc_id, r.dst_phys_acc_id, r.tag};
    return routing ^ (^{r.num_beats, r.cmd, r.len, r.attr, r.meta_data});
  endfunction

  function automatic logic orig_data_fields_parity(orig_data_t d);
    orig_data_t unused_uncovered = d;
    return ^{d.port_id, d.vc, d.offset, d.last, d.error};
  endfunction

  function automatic logic rd_rsp_parity(rd_rsp_t r);
    rd_rsp_t unused_uncovered = r;
    logic routing = ^{r.port_id, r.vc, r.src_phys_acc_id, r.dst_phys_acc_id, r.tag};
    return routing ^ (^{r.num_beats, r.status, r.offset, r.last, r.data_error});
  endfunction

  function automatic logic wr_rsp_parity(wr_rsp_t w);
    wr_rsp_t unused_uncovered = w;
    return ^{w.port_id, w.vc, w.src_phys_acc_id, w.dst_phys_acc_id, w.tag, w.status};
  endfunction

  function automatic logic credit_parity(credit_t c);
    credit_t unused_uncovered = c;
    return ^{c.pool, c.port};
  endfunction

  /// OrigDataParity and RdRspDataParity.
  function automatic logic [7:0] data_parity(logic [511:0] data);
    logic [7:0] parity;
    for (int i = 0; i < 8; i++) parity[i] = ^data[64*i+:64];
    return parity;
  endfunction

endpackage
