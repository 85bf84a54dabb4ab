/// Holds one transaction, and encrypts or decrypts it in place with AES-256-GCM (9.5.9.5).
/// Header hashes the AAD, Cipher does a beat a cycle and Seal makes the tag.
module ual_security_gcm
  import ual_security_pkg::*, ual_security_cipher_pkg::*;
(
  input  logic        clk_i,
  input  logic        own_choices_i,
  input  phase_e      phase_i,
  /// The beat that is loaded from `beat_i`, ciphered, or shown at `beat_o`.
  input  logic [1:0]  index_i,
  input  beat_t       beat_i,
  /// These hold from Header to Seal.
  input  stream_t     stream_i,
  input  logic        decrypt_i,
  input  key_t        key_i,
  input  logic [31:0] count_i,
  /// With the first beat's transaction tag and AuthTag.
  output beat_t       beat_o,
  /// From the cycle after Seal.
  output logic [63:0] auth_tag_o
);
  beat_t beats_q[4], head;
  round_keys_t round_keys_q;
  block_t subkey_q, hash_q;
  logic [4:0] blocks_q;  // Ciphered so far.
  logic [2:0] data_beats, aad_words;
  logic [31:0] count_bytes;
  logic [95:0] iv;
  logic has_enables;

  assign head        = beats_q[0];
  assign data_beats  = has_data(stream_i, head.cmd) ? 3'(head.num_beats) + 3'd1 : 3'd0;
  assign aad_words   = data_beats + (stream_i == Req ? 3'd3 : 3'(stream_i == Wr));
  assign has_enables = head.cmd[5] && head.cmd != ual_upli_pkg::CmdWriteFull;
  assign count_bytes = {<<8{count_i}};
  assign iv          = {own_choices_i ? count_i : count_bytes, 64'd0};

  always_comb begin
    beat_o          = beats_q[index_i];
    beat_o.tag      = head.tag;
    beat_o.auth_tag = head.auth_tag;
  end

  /// Tables 9-13, 9-15, 9-18, 9-21 and 9-23, with each poison flag in its word's first spare bit.
  function automatic logic [255:0] aad();
    logic [7:0][31:0] words = '0;
    logic [27:0] command = {head.cmd, head.len, head.attr, head.meta_data};
    logic [23:0] route = {head.asi, head.src, head.dst, head.num_beats};
    beat_t b, unused_beat = head;
    if (stream_i == Wr) words[0] = {8'd0, head.src, head.dst, head.status};
    if (stream_i == Req) begin
      words[2:0] = own_choices_i ? {4'd0, head.addr[19:18], route, 1'b0, head.addr[56:20], command}
                                 : {5'd0, route, head.addr[56:18], command};
    end
    for (int i = 0; i < 4; i++) begin
      b           = beats_q[i];
      unused_beat = b;
      if (3'(i) < data_beats) begin
        if (stream_i == Req) words[3+i] = {28'd0, b.poison, b.offset, b.last};
        else words[i] = {2'd0, b.poison, b.src, b.dst, b.num_beats, b.status, b.offset, b.last};
      end
    end
    return words;
  endfunction

  always_ff @(posedge clk_i) begin
    if (phase_i == Load) beats_q[index_i] <= beat_i;

    if (phase_i == Header) begin : header
      automatic block_t [1:0] blocks = aad();
      automatic block_t subkey, hash = '0;
      automatic round_keys_t round_keys;
      expand_key(key_i, round_keys);
      encrypt(round_keys, '0, subkey);
      ghash(subkey, blocks[0], hash);
      if (aad_words > 3'd4) ghash(subkey, blocks[1], hash);
      round_keys_q <= round_keys;
      subkey_q     <= subkey;
      hash_q       <= hash;
      blocks_q     <= '0;
    end

    // A beat is a block of fields and four of data. Only the bits in `carried` cross the link:
    // the rest of a block is zero padding, whose ciphertext is the keystream itself.
    if (phase_i == Cipher) begin : cipher
      automatic beat_t beat = beats_q[index_i];
      automatic logic [26:0] fields = stream_i == Req ? {beat.tag, beat.addr[17:2]} : 27'(beat.tag);
      automatic logic [26:0] field_bits = index_i != '0 ? '0 : stream_i == Req ? '1 : 27'h7FF;
      automatic logic with_fields = index_i == '0 || has_enables;
      automatic logic with_data = data_beats != '0 && !beat.poison;
      automatic block_t [4:0] text = {beat.data, 32'd0, beat.byte_en, 5'd0, fields};
      automatic block_t carried, keystream, result, padding, hash = hash_q;
      automatic logic [4:0] blocks = blocks_q;
      /* verilator unroll_disable */
      for (int k = 0; k < 5; k++) begin
        if (k == 0 ? with_fields : with_data) begin
          carried = k == 0 ? {32'd0, {64{has_enables}}, 5'd0, field_bits} : '1;
          encrypt(round_keys_q, {8'(blocks) + 8'd2, 24'd0, iv}, keystream);
          result  = text[k] ^ (keystream & carried);
          padding = keystream & ~carried;
          ghash(subkey_q, ((decrypt_i ? text[k] : result) & carried) | padding, hash);
          text[k] = result;
          blocks  = blocks + 5'd1;
        end
      end
      if (stream_i == Req) {beat.tag, beat.addr[17:2]} = text[0][26:0];
      else beat.tag = text[0][10:0];
      beat.byte_en = text[0][95:32];
      beat.data    = beat.poison ? '0 : text[4:1];
      beats_q[index_i] <= beat;
      hash_q           <= hash;
      blocks_q         <= blocks;
    end

    if (phase_i == Seal) begin : seal
      automatic block_t lengths = {64'(aad_words) << 5, 64'(blocks_q) << 7};
      automatic block_t mask, tag = hash_q;
      lengths = {<<8{lengths}};
      ghash(subkey_q, lengths, tag);
      encrypt(round_keys_q, {8'd1, 24'd0, iv}, mask);
      tag = tag ^ mask;
      auth_tag_o <= own_choices_i ? tag[127:64] : tag[63:0];
    end
  end
endmodule
