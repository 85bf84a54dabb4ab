/// Works out what a Request does, and the channel, length and status of its Response (2.7.4 to
/// 2.7.6). Combinational. The parameters are those of `ual_completer`.
module ual_completer_decode
  import ual_upli_pkg::*;
  import ual_completer_pkg::*;
#(
  parameter logic [56:0] MemBase       = '0,
  parameter int unsigned MemBytes      = 65536,
  parameter logic [56:0] ProtectedBase = 57'h1_0000,
  parameter logic [56:0] AbortBase     = 57'h1_1000,
  parameter logic [56:0] TimeoutBase   = 57'h1_2000
) (
  input  req_t req_i,
  output job_t job_o
);
  logic is_read, is_write, is_message, has_data, on_rd_rsp, message_on_rd_rsp;
  logic in_memory, in_protected, in_abort, in_timeout, addressed, supported;
  logic atomic_supported, message_supported;
  logic [56:0] mem_offset;
  logic [4:0] op_type;
  logic [1:0] op_size, read_last_offset;
  status_e address_status, status;
  access_e access;

  assign is_read    = req_i.cmd == CmdRead;
  assign is_write   = req_i.cmd == CmdWrite || req_i.cmd == CmdWriteFull;
  assign is_message = req_i.cmd == CmdMessage;
  assign has_data   = req_i.cmd[5];
  assign op_type    = {req_i.attr[0], req_i.attr[7:4]};
  assign op_size    = req_i.attr[3:2];

  assign message_on_rd_rsp = is_message && req_i.meta_data == MsgKeyRollRdRsp;
  assign on_rd_rsp         = !has_data || req_i.cmd == CmdAtomicR || message_on_rd_rsp;
  assign read_last_offset  = is_read ? last_offset(req_i.addr[5:2], req_i.len) : 2'd0;

  assign mem_offset   = req_i.addr - MemBase;
  assign in_memory    = mem_offset < 57'(MemBytes);
  assign in_protected = req_i.addr[56:12] == ProtectedBase[56:12];
  assign in_abort     = req_i.addr[56:12] == AbortBase[56:12];
  assign in_timeout   = req_i.addr[56:12] == TimeoutBase[56:12];

  assign atomic_supported  = ual_atomic_pkg::is_supported(op_type, op_size) && req_i.num_beats == 0;
  assign message_supported = is_message && req_i.meta_data <= MsgKeyRollWrRsp;

  always_comb begin
    if (is_read) access = AccessRead;
    else if (is_write) access = AccessWrite;
    else if (is_atomic(req_i.cmd)) access = AccessAtomic;
    else access = AccessNone;
  end

  assign addressed = access != AccessNone;
  assign supported = access == AccessAtomic ? atomic_supported : addressed || message_supported;

  always_comb begin
    if (in_protected) address_status = StatusProtectionViolation;
    else if (in_abort) address_status = StatusTargetAbort;
    else if (in_timeout) address_status = StatusCmpto;
    else if (!in_memory) address_status = StatusDecodeError;
    else address_status = StatusOkay;

    if (addressed && address_status != StatusOkay) status = address_status;
    else if (!supported) status = StatusTargetAbort;
    else status = StatusOkay;
  end

  assign job_o = '{
    access: access,
    has_data: has_data,
    on_rd_rsp: on_rd_rsp,
    last_step: has_data ? req_i.num_beats : read_last_offset,
    block: mem_offset[31:6],
    dword: req_i.addr[5:2],
    len: req_i.len,
    attr: req_i.attr,
    op_type: op_type,
    op_size: op_size,
    vc: req_i.vc,
    pool: req_i.pool,
    response: '{
      vc: req_i.vc,
      src_id: req_i.dst_phys_acc_id,
      dst_id: req_i.src_phys_acc_id,
      tag: req_i.tag,
      status: status,
      last_offset: read_last_offset
    }
  };

  req_t unused_req;
  assign unused_req = req_i;
endmodule
