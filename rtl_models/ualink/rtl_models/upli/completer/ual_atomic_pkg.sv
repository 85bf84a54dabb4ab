/// This design's table of Atomics. The specification leaves every OpType's meaning open (2.8).
/// Elements are little-endian, and are passed here in the low bits of 64, the rest being zero.
package ual_atomic_pkg;

  typedef enum logic [4:0] {
    OpAdd         = 5'd0,
    OpSignedMin   = 5'd1,
    OpSignedMax   = 5'd2,
    OpUnsignedMin = 5'd3,
    OpUnsignedMax = 5'd4,
    OpAnd         = 5'd5,
    OpOr          = 5'd6,
    OpXor         = 5'd7,
    OpSwap        = 5'd8,
    OpCompareSwap = 5'd16,  // The one with two operands: Op1 is compared, Op2 is stored.
    OpFloatAdd    = 5'd17
  } op_type_e;

  /// OpSize (2.7.4.5).
  typedef enum logic [1:0] {
    Size4 = 2'd0,
    Size8 = 2'd1,
    Size2 = 2'd2,
    Size1 = 2'd3
  } op_size_e;

  typedef logic [63:0] element_t;

  function automatic logic is_supported(logic [4:0] op, logic [1:0] size);
    return op <= OpSwap || op == OpCompareSwap || (op == OpFloatAdd && size != Size1);
  endfunction

  function automatic logic [3:0] element_bytes(logic [1:0] size);
    return size == Size4 ? 4'd4 : size == Size8 ? 4'd8 : size == Size2 ? 4'd2 : 4'd1;
  endfunction

  /// The bits that an element occupies.
  function automatic element_t element_mask(logic [1:0] size);
    return ~({64{1'b1}} << {element_bytes(size), 3'b000});
  endfunction

  function automatic element_t sign_bit(logic [1:0] size);
    return element_mask(size) ^ (element_mask(size) >> 1);
  endfunction

  /// Shifts right, and sets bit 0 if any 1 fell off.
  function automatic element_t sticky_shift(element_t value, logic [10:0] amount);
    element_t kept = value >> amount;
    return kept | element_t'(kept << amount != value);
  endfunction

  /// The number of the highest bit that is set.
  function automatic logic [5:0] top_bit(element_t value);
    logic [5:0] top = '0;
    for (int i = 5; i >= 0; i--) top[i] = value >> (top | 6'(1 << i)) != '0;
    return top;
  endfunction

  /// Adds or subtracts finite magnitudes with `point` fraction bits, the larger one first, and
  /// rounds to nearest even. An overflow gives a value at or above that of infinity.
  function automatic element_t magnitude_sum(element_t larger, element_t smaller, logic subtract,
                                             logic [5:0] point);
    // Exponents are held less one, so that subnormals need no special case, and adding a
    // significand back in corrects the exponent for its leading one and for a rounding carry.
    logic [10:0] exponent = 11'(larger >> point) - 11'(larger >> point != '0);
    logic [10:0] smaller_exponent = 11'(smaller >> point) - 11'(smaller >> point != '0);
    // Three more bits: guard, round and sticky.
    element_t augend = (larger - (element_t'(exponent) << point)) << 3;
    element_t addend = (smaller - (element_t'(smaller_exponent) << point)) << 3;
    element_t aligned = sticky_shift(addend, exponent - smaller_exponent);
    element_t sum = subtract ? augend - aligned : augend + aligned;
    logic [5:0] top = top_bit(sum);
    logic [10:0] cancelled = 11'(point) + 11'd3 - 11'(top);
    logic round_up;

    if (top > point + 6'd3) begin
      sum = sticky_shift(sum, 11'd1);
      exponent += 11'd1;
    end else begin
      if (cancelled > exponent) cancelled = exponent;
      sum <<= cancelled;
      exponent -= cancelled;
    end
    round_up = sum[2] && (sum[3] || sum[1:0] != '0);
    return sum == '0 ? '0 : (element_t'(exponent) << point) + (sum >> 3) + element_t'(round_up);
  endfunction

  /// IEEE 754 addition in binary16, binary32 or binary64. Every NaN result is the canonical one.
  function automatic element_t float_add(element_t a, element_t b, logic [1:0] size);
    logic [5:0] point = size == Size2 ? 6'd10 : size == Size4 ? 6'd23 : 6'd52;
    element_t sign = sign_bit(size);
    element_t infinity = sign - (64'd1 << point);
    logic a_larger = (a & ~sign) >= (b & ~sign);
    logic subtract = ((a ^ b) & sign) != '0;
    element_t larger = (a_larger ? a : b) & ~sign;
    element_t smaller = (a_larger ? b : a) & ~sign;
    element_t magnitude = magnitude_sum(larger, smaller, subtract, point);
    logic is_nan = larger > infinity || (smaller == infinity && subtract);

    if (larger == infinity || magnitude > infinity) magnitude = infinity;
    if (is_nan) return infinity | (64'd1 << (point - 6'd1));
    if (magnitude == '0) return a & b & sign;
    return ((a_larger ? a : b) & sign) | magnitude;
  endfunction

  /// The new value of an element. Bits above the element are arbitrary.
  function automatic element_t apply(logic [4:0] op, logic [1:0] size, element_t old,
                                     element_t op1, element_t op2);
    element_t bias = op inside {OpSignedMin, OpSignedMax} ? sign_bit(size) : '0;
    logic op1_less = (op1 ^ bias) < (old ^ bias);
    case (op)
      OpAdd:                      return old + op1;
      OpSignedMin, OpUnsignedMin: return op1_less ? op1 : old;
      OpSignedMax, OpUnsignedMax: return op1_less ? old : op1;
      OpAnd:                      return old & op1;
      OpOr:                       return old | op1;
      OpXor:                      return old ^ op1;
      OpCompareSwap:              return old == op1 ? op2 : old;
      OpFloatAdd:                 return float_add(old, op1, size);
      default:                    return op1;
    endcase
  endfunction

endpackage
