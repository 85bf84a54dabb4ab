/// AES-256 (FIPS 197) and GHASH (SP 800-38D). Byte 0 of a block or key is bits 7:0.
package ual_security_cipher_pkg;

  typedef logic [127:0] block_t;
  typedef block_t [14:0] round_keys_t;

  /// Times x in GF(2^8).
  function automatic logic [7:0] xtime(logic [7:0] a);
    return (a << 1) ^ (a[7] ? 8'h1B : 8'h00);
  endfunction

  /// The inverse, then the affine map. 3 generates the field, so 3^i has inverse 3^(255 - i).
  function automatic logic [255:0][7:0] make_sbox();
    logic [255:0][7:0] power = 2048'd1, sbox = 2048'h63;
    for (int i = 1; i < 256; i++) power[i] = power[i-1] ^ xtime(power[i-1]);
    for (int i = 0; i < 255; i++) begin
      logic [15:0] b = {2{power[255-i]}};
      sbox[power[i]] = 8'(b ^ (b >> 4) ^ (b >> 5) ^ (b >> 6) ^ (b >> 7)) ^ 8'h63;
    end
    return sbox;
  endfunction

  localparam logic [255:0][7:0] Sbox = make_sbox();

  function automatic logic [31:0] sub_word(logic [3:0][7:0] word);
    /* verilator no_inline_task */
    return {Sbox[word[3]], Sbox[word[2]], Sbox[word[1]], Sbox[word[0]]};
  endfunction

  function automatic logic [31:0] mix_column(logic [3:0][7:0] a);
    logic [3:0][7:0] mixed;
    for (int r = 0; r < 4; r++) begin
      mixed[r] = xtime(a[r] ^ a[(r+1)%4]) ^ a[(r+1)%4] ^ a[(r+2)%4] ^ a[(r+3)%4];
    end
    return mixed;
  endfunction

  function automatic void expand_key(logic [255:0] key, output round_keys_t round_keys);
    /* verilator no_inline_task */
    logic [59:0][31:0] w = 1920'(key);
    /* verilator unroll_disable */
    for (int i = 8; i < 60; i++) begin
      logic [31:0] word = w[i-1];
      if (i % 4 == 0) word = sub_word(word);
      if (i % 8 == 0) word = {word[7:0], word[31:8]} ^ (32'd1 << (i / 8 - 1));
      w[i] = w[i-8] ^ word;
    end
    round_keys = w;
  endfunction

  function automatic void encrypt(round_keys_t round_keys, block_t block, output block_t result);
    /* verilator no_inline_task */
    logic [3:0][3:0][7:0] s, next;  // [column][row]
    s = block ^ round_keys[0];
    /* verilator unroll_disable */
    for (int round = 1; round <= 14; round++) begin
      for (int c = 0; c < 4; c++) begin
        next[c] = sub_word({s[(c+3)%4][3], s[(c+2)%4][2], s[(c+1)%4][1], s[c][0]});
        if (round != 14) next[c] = mix_column(next[c]);
      end
      s = next ^ round_keys[round];
    end
    result = s;
  endfunction

  /// Adds a block to a hash under the subkey `h`. With its bytes reversed, bit 127 is x^0.
  function automatic void ghash(block_t h, block_t block, inout block_t hash);
    /* verilator no_inline_task */
    block_t sum = hash ^ block, product = '0, x, v;
    x = {<<8{sum}};
    v = {<<8{h}};
    for (int i = 127; i >= 0; i--) begin
      if (x[i]) product ^= v;
      v = (v >> 1) ^ {v[0] ? 8'hE1 : 8'h00, 120'd0};
    end
    hash = {<<8{product}};
  endfunction

endpackage
