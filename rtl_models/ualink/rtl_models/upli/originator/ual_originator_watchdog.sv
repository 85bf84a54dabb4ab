/// The Watch Dog Timers of 3.1.3. Each Request keeps its time of issue and the entries are
/// examined in turn, so a few comparators do the work of one counter for each Request.
/// Expiry shows 1 to 16 cycles after the limit, if the Request is still open when examined.
module ual_originator_watchdog #(
  /// Entries of the tracker's table: a power of two, at least 2.
  parameter  int unsigned NumTags = 32,
  localparam type         entry_t = logic [$clog2(NumTags)-1:0]
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  /// Cycles that a Request may stay open, or 0 for ever. A change applies to open Requests too.
  input  logic [31:0]        limit_i,
  /// The Request of this entry is on the wires in the next cycle.
  input  logic               start_i,
  input  entry_t             start_entry_i,
  input  logic [NumTags-1:0] open_i,
  output logic               expired_o
);
  localparam int unsigned Round = NumTags < 16 ? NumTags : 16;  // Cycles to examine all entries.

  // One bit more than the limit, so that no age wraps before it is noticed.
  typedef logic [32:0] time_t;

  time_t now_q, issued_q[NumTags];
  logic [NumTags/Round-1:0] overdue;
  logic enabled;

  for (genvar i = 0; i < NumTags / Round; i++) begin : gen_comparator
    entry_t entry;
    time_t age;

    assign entry      = entry_t'(i * Round) | entry_t'(now_q[$clog2(Round)-1:0]);
    assign age        = now_q - issued_q[entry];
    assign overdue[i] = open_i[entry] && age > time_t'(limit_i);
  end

  assign enabled   = limit_i != '0;
  assign expired_o = enabled && overdue != '0;

  always_ff @(posedge clk_i) begin
    if (start_i) issued_q[start_entry_i] <= now_q + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) now_q <= '0;
    else now_q <= now_q + 1'b1;
  end
endmodule
