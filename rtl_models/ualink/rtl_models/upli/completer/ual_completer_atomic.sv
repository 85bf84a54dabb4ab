/// Computes an Atomic's new values (2.8): one enabled element a cycle, with one ALU.
/// The inputs must hold still from the rise of `run_i` until `done_o`.
module ual_completer_atomic
  import ual_atomic_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  /// Lowering this abandons the operation.
  input  logic         run_i,
  input  logic [4:0]   op_type_i,
  input  logic [1:0]   op_size_i,
  /// ReqAddr[5]: the half of the block that an Atomic with two operands works on.
  input  logic         upper_half_i,
  input  logic [63:0]  byte_en_i,
  input  logic [511:0] operands_i,
  /// The addressed block of memory.
  input  logic [511:0] old_i,
  /// The bytes of that block that belong to enabled elements. Does not depend on `run_i`.
  output logic [63:0]  lanes_o,
  /// Those bytes of `new_o` are ready. The next operation can start in the next cycle.
  output logic         done_o,
  output logic [511:0] new_o
);
  logic [63:0] finished_q, remaining, element_lanes, half_lanes;
  logic [7:0][63:0] new_q;
  logic [5:0] lane, op1_lane, op2_lane, shift;
  logic [3:0] bytes;
  logic two_operands, working;
  element_t mask;

  function automatic element_t element_at(logic [7:0][63:0] block, logic [5:0] first_lane);
    return block[first_lane[5:3]] >> {first_lane[2:0], 3'b000};
  endfunction

  assign two_operands = op_type_i == OpCompareSwap;
  assign half_lanes   = upper_half_i ? {byte_en_i[31:0], 32'b0} : {32'b0, byte_en_i[31:0]};
  assign lanes_o      = two_operands ? half_lanes : byte_en_i;
  assign remaining    = lanes_o & ~finished_q;
  assign done_o       = remaining == '0;
  assign working      = run_i && !done_o;

  assign bytes         = element_bytes(op_size_i);
  assign mask          = element_mask(op_size_i);
  assign lane          = top_bit(remaining) & -6'(bytes);
  assign element_lanes = ~({64{1'b1}} << bytes) << lane;
  assign op1_lane      = two_operands ? {1'b0, lane[4:0]} : lane;
  assign op2_lane      = {1'b1, lane[4:0]};
  assign shift         = {lane[2:0], 3'b000};

  always_ff @(posedge clk_i) begin
    finished_q <= rst_ni && working ? finished_q | element_lanes : '0;
    if (working) begin
      automatic element_t old = element_at(old_i, lane) & mask;
      automatic element_t op1 = element_at(operands_i, op1_lane) & mask;
      automatic element_t op2 = element_at(operands_i, op2_lane) & mask;
      automatic element_t result = apply(op_type_i, op_size_i, old, op1, op2) & mask;
      new_q[lane[5:3]] <= (new_q[lane[5:3]] & ~(mask << shift)) | (result << shift);
    end
  end

  assign new_o = new_q;
endmodule
