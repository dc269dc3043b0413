// Floating-point arithmetic with 63 digits, from integers. An inexact result is
// rounded to odd, so rounding it again to any of Weft's floats is correct.

// The number is `digits` times 2^(exponent - 62). Unless it is zero, the
// highest bit of `digits` is bit 62. There is no NaN.
typedef struct Wide {
  ulong digits;
  int exponent;
  int is_negative;
} Wide;

// An infinity has this exponent, and zero its negative.
__constant int kFar = 1 << 20;

// `count` is not negative.
ulong shift_to_odd(ulong digits, int count) {
  count = min(count, 63);
  return digits >> count | (digits << 1 << (63 - count) != 0);
}

// `digits` may have any size.
Wide wide_make(ulong digits, int exponent, int is_negative) {
  const int shift = (int)clz(digits) - 1;
  const Wide x = {shift < 0 ? shift_to_odd(digits, 1) : digits << shift,
                  digits == 0 ? -kFar : exponent - shift, is_negative};
  return x;
}

Wide wide_of(long n) { return wide_make(n < 0 ? -(ulong)n : n, 62, n < 0); }

Wide wide_signed(Wide x, int is_negative) {
  x.is_negative = is_negative;
  return x;
}

Wide wide_scaled(Wide x, int power) {
  x.exponent += x.digits == 0 ? 0 : power;
  return x;
}

// The size without its fraction, or the greatest `ulong` if that is less.
ulong wide_whole(Wide x) {
  if (x.exponent < 0) return 0;
  return x.exponent > 63 ? ULONG_MAX : x.digits << 1 >> (63 - x.exponent);
}

// From the bits of a float whose fields have these widths.
Wide wide_unpack(ulong bits, int exponent_bits, int fraction_bits) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int field = bits >> fraction_bits & (2 * bias + 1);
  const ulong one = 1UL << fraction_bits;
  return wide_make(
      (bits & (one - 1)) | (field == 0 ? 0 : one),
      (field > 2 * bias ? kFar : max(field, 1) - bias) + 62 - fraction_bits,
      bits >> (exponent_bits + fraction_bits));
}

// The bits of the nearest such float. A carry out of the fraction is right.
ulong wide_pack(Wide x, int exponent_bits, int fraction_bits) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int field = x.exponent + bias;
  const ulong quarters =
      shift_to_odd(x.digits, 60 - fraction_bits + max(1 - field, 0));
  const ulong rounded = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  const ulong size =
      field > 2 * bias ? (ulong)(2 * bias + 1) << fraction_bits
                       : ((ulong)max(field - 1, 0) << fraction_bits) + rounded;
  return size | (ulong)x.is_negative << (exponent_bits + fraction_bits);
}

Wide wide_add(Wide x, Wide y) {
  const int exponent = max(x.exponent, y.exponent);
  const ulong a = shift_to_odd(x.digits, exponent - x.exponent);
  const ulong b = shift_to_odd(y.digits, exponent - y.exponent);
  if (x.is_negative == y.is_negative)
    return wide_make(a + b, exponent, x.is_negative);
  return wide_make(abs_diff(a, b), exponent,
                   a > b ? x.is_negative : a < b && y.is_negative);
}

Wide wide_sub(Wide x, Wide y) {
  return wide_add(x, wide_signed(y, !y.is_negative));
}

Wide wide_plus(Wide x, int n) { return wide_add(x, wide_of(n)); }

Wide wide_mul(Wide x, Wide y) {
  const ulong a = x.digits << 1;
  const ulong b = y.digits << 1;
  return wide_make(mul_hi(a, b) | (a * b != 0), x.exponent + y.exponent,
                   x.is_negative ^ y.is_negative);
}

// A divisor of zero acts as a very small one.
Wide wide_div(Wide x, Wide y) {
  ulong rest = x.digits;
  ulong digits = 0;
  for (int i = 0; i < 64; ++i) {
    const bool fits = rest >= y.digits;
    digits = digits << 1 | fits;
    rest = (fits ? rest - y.digits : rest) << 1;
  }
  return wide_make(digits | (rest != 0), x.exponent - y.exponent - 1,
                   x.is_negative ^ y.is_negative);
}

// This keeps the sign. It finds 61 digits, as the remainder of more would not
// fit.
Wide wide_sqrt(Wide x) {
  ulong square = x.digits << (x.exponent & 1);
  ulong rest = 0;
  ulong digits = 0;
  for (int i = 0; i < 61; ++i, square <<= 2) {
    rest = rest << 2 | square >> 62;
    const bool fits = rest > digits << 2;
    rest -= fits ? digits << 2 | 1 : 0;
    digits = digits << 1 | fits;
  }
  return wide_make(digits << 2 | (rest != 0), x.exponent >> 1, x.is_negative);
}
