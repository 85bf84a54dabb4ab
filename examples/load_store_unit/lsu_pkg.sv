// The host and register side. Data is region-aligned: the byte at address A is data[8*A[7:0] +: 8].
package lsu_pkg;
  typedef struct packed {
    logic          store;
    logic [3:0]    id;      // only handed back, so it need not be unique
    logic [9:0]    dst;
    logic [1:0]    vc;
    logic [56:0]   addr;
    logic [7:0]    len_m1;  // bytes - 1
    logic [2047:0] data;
  } host_cmd_t;

  typedef struct packed {
    logic          store;
    logic [3:0]    id;
    logic [3:0]    status;  // in the UPLI encoding
    logic          poison;
    logic [2047:0] data;    // zero but for the bytes that an OKAY load asked for
  } host_rsp_t;

  localparam logic [1:0] REG_ACC_ID = 0, REG_CONTROL = 1, REG_WATCHDOG = 2, REG_STATUS = 3;
endpackage
