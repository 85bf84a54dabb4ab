/// First in, first out. An entry shows at `data_o` from the cycle after its push.
/// A pop when empty is ignored, and so is a push when full, unless a pop makes room for it.
module ual_fifo #(
  parameter  int unsigned Width   = 8,
  /// Entries, at least 1; need not be a power of two.
  parameter  int unsigned Depth   = 4,
  localparam type         count_t = logic [$clog2(Depth+1)-1:0]
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  /// Forgets every entry, including one that is pushed in this cycle.
  input  logic             flush_i,
  input  logic             push_i,
  input  logic [Width-1:0] data_i,
  input  logic             pop_i,
  /// The oldest entry; arbitrary while `empty_o`.
  output logic [Width-1:0] data_o,
  output logic             empty_o,
  output logic             full_o,
  output count_t           count_o
);
  typedef logic [(Depth > 1 ? $clog2(Depth) : 1)-1:0] index_t;

  logic [Width-1:0] entries_q[Depth];
  index_t head_q, tail_q;
  count_t count_q;
  logic push, pop;

  function automatic index_t next(index_t index);
    return index == index_t'(Depth - 1) ? '0 : index + 1'b1;
  endfunction

  assign data_o  = entries_q[head_q];
  assign empty_o = count_q == '0;
  assign full_o  = count_q == count_t'(Depth);
  assign count_o = count_q;
  assign pop     = pop_i && !empty_o;
  assign push    = push_i && (!full_o || pop);

  always_ff @(posedge clk_i) begin
    if (push) entries_q[tail_q] <= data_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || flush_i) begin
      head_q  <= '0;
      tail_q  <= '0;
      count_q <= '0;
    end else begin
      if (push) tail_q <= next(tail_q);
      if (pop) head_q <= next(head_q);
      count_q <= count_q + count_t'(push) - count_t'(pop);
    end
  end
endmodule
