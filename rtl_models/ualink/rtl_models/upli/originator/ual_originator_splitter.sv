/// Cuts commands into pieces at 256-byte boundaries, moves write data into the lanes of its
/// addresses (2.8) and picks each piece's port (2.7.9). Makes one beat, or one piece without data,
/// in every cycle. A piece leaves with its last beat, so a queued piece has all of its data.
module ual_originator_splitter (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic [1:0]                   bifurcation_i,
  /// The oldest command, held until `command_pop_o`.
  input  logic                         command_valid_i,
  input  ual_originator_pkg::command_t command_i,
  output logic                         command_pop_o,
  /// The oldest word of write data, held until `word_pop_o`.
  input  logic                         word_valid_i,
  input  ual_originator_pkg::beat_t    word_i,
  output logic                         word_pop_o,
  /// The port whose queues are pushed, and which queues have no room.
  output logic [1:0]                   port_o,
  input  logic [3:0]                   piece_full_i,
  input  logic [3:0]                   beat_full_i,
  output logic                         piece_push_o,
  output ual_originator_pkg::piece_t   piece_o,
  output logic                         beat_push_o,
  output ual_originator_pkg::beat_t    beat_o
);
  // Progress through the command: pieces made, beats made of this piece, words taken.
  logic [4:0] pieces_q;
  logic [1:0] offset_q;
  logic [6:0] words_q;
  logic [511:0] previous_word_q;

  logic transfer, has_data, first_piece, last_piece;
  logic [12:0] end_byte;
  logic [48:0] region;
  logic [7:0] first, last;

  assign transfer    = ual_originator_pkg::is_transfer(command_i.cmd);
  assign has_data    = command_i.cmd[5];
  assign end_byte    = 13'(command_i.addr[7:0]) + 13'(command_i.size);
  assign first_piece = pieces_q == '0;
  assign last_piece  = !transfer || pieces_q == end_byte[12:8];
  assign region      = command_i.addr[56:8] + 49'(pieces_q);
  assign first       = first_piece ? command_i.addr[7:0] : 8'h00;
  assign last        = last_piece ? end_byte[7:0] : 8'hFF;

  // With two ports only the lowest region bit can make neighbours differ, so higher bits stay out.
  logic [1:0] dst_hash, port_hash;

  always_comb begin
    dst_hash = '0;
    for (int i = 0; i < 5; i++) dst_hash ^= command_i.dst[2*i+:2];
  end

  assign port_hash = region[1:0] + dst_hash;
  assign port_o    = port_hash & ual_upli_pkg::last_port(bifurcation_i);

  // The Request fields of a piece of a transfer.
  logic whole_beats;
  logic [56:0] addr;
  logic [5:0] cmd, len;
  logic [1:0] num_beats;
  logic [3:0] first_enables, last_enables, lone_enables;
  logic [7:0] read_attr;

  assign whole_beats   = first[5:0] == 6'd0 && last[5:0] == 6'd63;
  assign cmd           = has_data && whole_beats ? ual_upli_pkg::CmdWriteFull : command_i.cmd;
  assign addr          = {region, first[7:2], 2'b00};
  assign len           = last[7:2] - first[7:2];
  assign num_beats     = has_data ? last[7:6] - first[7:6] : 2'd0;
  assign first_enables = 4'hF << first[1:0];
  assign last_enables  = 4'hF >> ~last[1:0];
  assign lone_enables  = first_enables & last_enables;
  assign read_attr     = len == '0 ? {4'h0, lone_enables} : {last_enables, first_enables};

  always_comb begin
    piece_o.dst       = command_i.dst;
    piece_o.vc        = command_i.vc;
    piece_o.asi       = command_i.asi;
    piece_o.meta_data = command_i.meta_data;
    if (transfer) begin
      piece_o.cmd           = cmd;
      piece_o.addr          = addr;
      piece_o.len           = len;
      piece_o.num_beats     = num_beats;
      piece_o.attr          = has_data ? command_i.attr : read_attr;
      piece_o.span.first    = first;
      piece_o.span.last     = last;
      piece_o.span.position = {pieces_q[3:0], first} - 12'(command_i.addr[7:0]);
    end else begin
      piece_o.cmd           = command_i.cmd;
      piece_o.addr          = command_i.addr;
      piece_o.len           = command_i.size[7:2];
      piece_o.num_beats     = command_i.num_beats;
      piece_o.attr          = command_i.attr;
      piece_o.span.first    = 8'd0;
      piece_o.span.last     = command_i.cmd == ual_upli_pkg::CmdAtomicR ? 8'd63 : 8'd255;
      piece_o.span.position = '0;
    end
  end

  // A beat joins the top of one word to the bottom of the next, so an unaligned write can end
  // with a beat that takes no new word.
  logic closing_step, needs_word, has_room, step;
  logic [5:0] shift, low_lane, high_lane;
  logic [63:0] write_enables;
  logic [511:0] word;

  assign closing_step  = !has_data || offset_q == piece_o.num_beats;
  assign needs_word    = has_data && (!transfer || words_q <= 7'(command_i.size[11:6]));
  assign shift         = transfer ? command_i.addr[5:0] : 6'd0;
  assign low_lane      = offset_q == '0 ? first[5:0] : 6'd0;
  assign high_lane     = closing_step ? last[5:0] : 6'd63;
  assign write_enables = ual_originator_pkg::lane_range(low_lane, high_lane);
  assign word          = needs_word ? word_i.data : '0;

  assign beat_o.byte_en = transfer ? write_enables : word_i.byte_en;
  assign beat_o.data    = 512'({word, previous_word_q} >> {7'd64 - 7'(shift), 3'b000});

  assign has_room      = !piece_full_i[port_o] && !(has_data && beat_full_i[port_o]);
  assign step          = command_valid_i && has_room && (word_valid_i || !needs_word);
  assign beat_push_o   = step && has_data;
  assign word_pop_o    = step && needs_word;
  assign piece_push_o  = step && closing_step;
  assign command_pop_o = piece_push_o && last_piece;

  // Clearing the word keeps one command's data out of the disabled lanes of the next.
  always_ff @(posedge clk_i) begin
    if (!rst_ni || command_pop_o) begin
      pieces_q        <= '0;
      offset_q        <= '0;
      words_q         <= '0;
      previous_word_q <= '0;
    end else if (step) begin
      pieces_q        <= pieces_q + 5'(closing_step);
      offset_q        <= closing_step ? 2'd0 : offset_q + 2'd1;
      words_q         <= words_q + 7'(needs_word);
      previous_word_q <= word;
    end
  end
endmodule
