/// What the parts of `ual_security` pass to one another. Byte 0 of a key is bits 7:0.
package ual_security_pkg;

  typedef logic [9:0] id_t;
  typedef logic [255:0] key_t;

  /// The three streams (9.5.8).
  typedef logic [1:0] stream_t;
  localparam stream_t Req = 2'd0, Rd = 2'd1, Wr = 2'd2;

  /// The two directions.
  localparam logic Tx = 1'b0, Rx = 1'b1;

  /// The type of a KeyRollMSG (Table 2-7), or of the one that a Response answers.
  typedef logic [1:0] roll_t;
  localparam roll_t NoRoll = 2'd0, RollReq = 2'd1, RollRd = 2'd2, RollWr = 2'd3;
  /// The plaintext tag of our KeyRollMSG is this, above its type.
  localparam logic [8:0] RollTags = '1;

  typedef enum logic [1:0] {Off, Encryption, Integrity} mode_e;
  typedef enum logic [1:0] {Untrusted, Trusted, Dsm} privilege_e;

  /// Accesses of the register port. Those from OpLoadKey on are about one peer and direction.
  typedef enum logic [3:0] {
    OpNone,
    OpMode,        // Data: a `mode_e`.
    OpEnable,      // One direction.
    OpLock,
    OpLoadKey,     // Index: the slot, which becomes valid. Data: the key.
    OpRevokeKey,   // Index: the slot.
    OpActivate,    // Index: the slot.
    OpThresholds,  // Data: {master, derived}, 32 bits each; 0 is not configured.
    OpCount,       // Index: the stream. Data: its invocation count.
    OpDerive,
    OpKeyState,    // Reads {active slot, valid[1:0]}.
    OpEvents       // Reads and clears {events, peer} of the peer that has waited longest.
  } op_e;

  /// Bit numbers of the events. All but Expired stop the direction that they arose in.
  localparam int Failed = 0, Expired = 1, Stale = 2, Invalid = 3, TimedOut = 4;
  typedef logic [4:0] events_t;

  /// The phases of a transaction. Load, Cipher and Send take a cycle for each beat.
  typedef enum logic [2:0] {Idle, Load, Header, Cipher, Seal, Settle, Send} phase_e;

  /// A beat of any stream, with its header. Fields that the stream lacks are 0.
  typedef struct packed {
    logic [1:0]   vc;
    id_t          src;
    id_t          dst;
    logic [10:0]  tag;
    logic [1:0]   num_beats;
    logic [56:0]  addr;
    logic [5:0]   cmd;
    logic [5:0]   len;
    logic [7:0]   attr;
    logic [7:0]   meta_data;
    logic [1:0]   asi;
    logic [3:0]   status;
    logic [1:0]   offset;
    logic         last;
    logic         poison;
    logic [63:0]  auth_tag;
    logic [63:0]  byte_en;
    logic [511:0] data;
  } beat_t;

  function automatic logic has_data(stream_t stream, logic [5:0] cmd);
    return stream == Rd || cmd >= 6'h20;
  endfunction

  /// Beats - 1 of a transaction. One without data counts as a beat.
  function automatic logic [1:0] last_beat(stream_t stream, logic [5:0] cmd, logic [1:0] num_beats);
    return has_data(stream, cmd) ? num_beats : 2'd0;
  endfunction

endpackage
