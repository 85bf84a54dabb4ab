/// The credits that a port holds from its partner (5.8). A field is paid for, with all of its data,
/// from one account, and none can be until the partner's initial release is complete.
///
/// With Shared Data Buffers the two data pools count as one. If that has room for two full bursts,
/// neither class may hold its last four credits, so stalled Requests leave a way for Responses,
/// and the reverse. In a smaller pool, a class that is passed over often gets time to save up. That
/// time is bounded, since what it waits for may be held by its own stalled items.
module ual_tl_tx_credits
  import ual_tl_pkg::*;
#(
  /// Spend a VC's own credits before the pool's. The pool is cheaper for the partner to repay.
  parameter bit VcFirst = 1'b0
) (
  input  logic            clk_i,
  input  logic            clear_i,
  /// From the partner: credits, its Initial Credit Release Complete message and that one's flag.
  input  credits_t        received_i,
  input  logic            released_i,
  input  logic            shared_i,
  /// By stream: whether it has an item, for the two with data, and what its oldest one needs.
  input  logic [1:0]      waiting_i,
  input  logic [2:0][1:0] vc_i,
  input  beats_t [2:0]    beats_i,
  output logic [2:0]      affordable_o,
  output logic [2:0]      pool_o,
  /// Pays for those items: one Response at most, and one item with data at most.
  input  logic [2:0]      spend_i
);
  // A shared pool is the sum of two balances, which stays right when they wrap.
  typedef logic [15:0] balance_t;
  // Counts up to `Passes` items of the other class, and from there the cycles until it wraps.
  typedef logic [8:0] wait_t;
  localparam wait_t Passes = 9'd16;

  balance_t balance[4][5];
  balance_t shared_balance, shared_size_q, shared_out, held[2], responses_held_q;
  charge_t charge[3], spent[2];
  logic released_q, shared_q;
  logic [1:0] saving;  // By command class.

  assign shared_balance = balance[ReqData][Pool] + balance[RspData][Pool];
  assign shared_out     = shared_size_q > shared_balance ? shared_size_q - shared_balance : '0;
  // The partner may repay in either class, so the split is an estimate. The total is exact.
  assign held[RspCmd]   = responses_held_q < shared_out ? responses_held_q : shared_out;
  assign held[ReqCmd]   = shared_out - held[RspCmd];

  for (genvar s = 0; s < 3; s++) begin : gen_stream
    localparam int unsigned Cmd = s == Requests ? ReqCmd : RspCmd;
    localparam int unsigned Data = s == Requests ? ReqData : RspData;

    balance_t beats;
    account_t vc;
    logic leaves_room, pool_has_data, by_pool, by_vc;

    assign beats = balance_t'(beats_i[s]);
    assign vc    = account_of(1'b0, vc_i[s]);

    assign leaves_room   = shared_size_q < 16'd8 ? !saving[Cmd^1]
                                                 : held[Cmd] + beats + 16'd4 <= shared_size_q;
    assign pool_has_data = shared_q ? shared_balance >= beats && leaves_room
                                    : balance[Data][Pool] >= beats;
    assign by_pool       = balance[Cmd][Pool] != '0 && (beats == '0 || pool_has_data);
    assign by_vc         = balance[Cmd][vc] != '0 && balance[Data][vc] >= beats;

    assign affordable_o[s] = released_q && (by_pool || by_vc);
    assign pool_o[s]       = VcFirst ? !by_vc : by_pool;
    assign charge[s]       = '{spend_i[s], account_of(pool_o[s], vc_i[s]), beats_i[s]};
  end

  assign spent[ReqCmd] = charge[Requests];
  assign spent[RspCmd] = spend_i[Reads] ? charge[Reads] : charge[Writes];

  for (genvar c = 0; c < 2; c++) begin : gen_saving
    localparam int unsigned Own = c == ReqCmd ? Requests : Reads;
    localparam int unsigned Other = c == ReqCmd ? Reads : Requests;

    wait_t wait_q;
    logic wants_pool, passed_over;

    assign wants_pool  = beats_i[Own] != '0 && balance[c][Pool] != '0;
    assign passed_over = wants_pool && spend_i[Other] && pool_o[Other] && beats_i[Other] != '0;
    assign saving[c]   = wait_q >= Passes;

    always_ff @(posedge clk_i) begin
      if (clear_i || !waiting_i[Own] || spend_i[Own]) wait_q <= '0;
      else if (passed_over || saving[c]) wait_q <= wait_q + 1'b1;
    end
  end

  for (genvar c = 0; c < 4; c++) begin : gen_class
    for (genvar a = 0; a < 5; a++) begin : gen_account
      balance_t balance_q;
      beats_t cost;

      assign cost = !(spent[c%2].valid && spent[c%2].account == account_t'(a)) ? '0 :
                    c < ReqData ? 3'd1 : spent[c%2].beats;
      assign balance[c][a] = balance_q;

      always_ff @(posedge clk_i) begin
        if (clear_i) balance_q <= '0;
        else balance_q <= balance_q + balance_t'(received_i[c][a]) - balance_t'(cost);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      released_q       <= 1'b0;
      shared_q         <= 1'b0;
      shared_size_q    <= '0;
      responses_held_q <= '0;
    end else if (!released_q) begin
      released_q    <= released_i;
      shared_q      <= shared_i;
      shared_size_q <= shared_balance + balance_t'(received_i[ReqData][Pool]) +
                       balance_t'(received_i[RspData][Pool]);
    end else if (shared_q) begin
      automatic balance_t repaid = balance_t'(received_i[RspData][Pool]);
      automatic balance_t taken = spend_i[Reads] && pool_o[Reads] ? 16'(beats_i[Reads]) : '0;
      responses_held_q <= (held[RspCmd] > repaid ? held[RspCmd] - repaid : '0) + taken;
    end
  end
endmodule
