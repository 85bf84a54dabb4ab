/// Several FIFOs in one memory, with one push and one pop a cycle between them: all that the
/// ports of a time-multiplexed channel need. An entry shows from the cycle after its push.
/// A pop of an empty queue is ignored, and so is a push to a full one.
module ual_fifo_bank #(
  parameter  int unsigned Width     = 8,
  /// A power of two, at least 2.
  parameter  int unsigned NumQueues = 4,
  /// Least number of entries in each queue; rounded up to a power of two, at least 2.
  parameter  int unsigned Depth     = 4,
  localparam type         queue_t   = logic [$clog2(NumQueues)-1:0]
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 push_i,
  input  queue_t               push_queue_i,
  input  logic [Width-1:0]     data_i,
  input  logic                 pop_i,
  input  queue_t               pop_queue_i,
  /// The oldest entry of `pop_queue_i`; arbitrary while that queue is empty.
  output logic [Width-1:0]     data_o,
  output logic [NumQueues-1:0] empty_o,
  output logic [NumQueues-1:0] full_o
);
  localparam int unsigned IndexBits = Depth > 1 ? $clog2(Depth) : 1;

  logic [Width-1:0] entries_q[NumQueues << IndexBits];
  // The extra top bit tells a full queue from an empty one.
  logic [NumQueues-1:0][IndexBits:0] head_q, tail_q;
  logic push, pop;

  for (genvar q = 0; q < NumQueues; q++) begin : gen_level
    assign empty_o[q] = head_q[q] == tail_q[q];
    assign full_o[q]  = (head_q[q] ^ tail_q[q]) == {1'b1, IndexBits'(0)};
  end

  assign data_o = entries_q[{pop_queue_i, head_q[pop_queue_i][IndexBits-1:0]}];
  assign push   = push_i && !full_o[push_queue_i];
  assign pop    = pop_i && !empty_o[pop_queue_i];

  always_ff @(posedge clk_i) begin
    if (push) entries_q[{push_queue_i, tail_q[push_queue_i][IndexBits-1:0]}] <= data_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end else begin
      if (push) tail_q[push_queue_i] <= tail_q[push_queue_i] + 1'b1;
      if (pop) head_q[pop_queue_i] <= head_q[pop_queue_i] + 1'b1;
    end
  end
endmodule
