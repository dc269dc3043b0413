// The arithmetic of `f64` for a device without it, on the bits in a `ulong`.
// Every result is rounded correctly.

__constant ulong kSign = 0x8000000000000000UL;

__constant ulong kOne = 0x3ff0000000000000UL;

__constant ulong kInfinity = 0x7ff0000000000000UL;

__constant ulong kNan = 0x7ff8000000000000UL;

ulong f64_neg(ulong x) { return x ^ kSign; }

ulong f64_abs(ulong x) { return x & ~kSign; }

bool f64_is_nan(ulong x) { return f64_abs(x) > kInfinity; }

bool f64_are_ordered(ulong x, ulong y) {
  return !f64_is_nan(x) && !f64_is_nan(y);
}

Wide f64_unpack(ulong x) { return wide_unpack(x, 11, 52); }

ulong f64_pack(Wide x) { return wide_pack(x, 11, 52); }

ulong f64_pack_if(bool is_number, Wide x) {
  return is_number ? f64_pack(x) : kNan;
}

ulong f64_from_f32(float x) {
  return f64_pack_if(!isnan(x), wide_unpack(as_uint(x), 8, 23));
}

ulong f64_from_i64(long n) { return f64_pack(wide_of(n)); }

ulong f64_from_u64(ulong n) { return f64_pack(wide_make(n, 62, false)); }

float f64_to_f32(ulong x) {
  return f64_is_nan(x) ? NAN : as_float((uint)wide_pack(f64_unpack(x), 8, 23));
}

ushort f64_to_f16(ulong x) {
  return f64_is_nan(x) ? 0x7e00 : wide_pack(f64_unpack(x), 5, 10);
}

ushort f64_to_bf16(ulong x) {
  return f64_is_nan(x) ? 0x7fc0 : wide_pack(f64_unpack(x), 8, 7);
}

// These two saturate, and give 0 for a NaN.
ulong f64_to_u64(ulong x) {
  return x > kInfinity ? 0 : wide_whole(f64_unpack(x));
}

long f64_to_i64(ulong x) {
  const ulong size = f64_to_u64(f64_abs(x));
  return x < kSign ? min(size, kSign - 1) : -min(size, kSign);
}

// Numbers have the order of these integers.
long f64_rank(ulong x) { return x < kSign ? x : -f64_abs(x); }

bool f64_equal(ulong x, ulong y) {
  return f64_are_ordered(x, y) && f64_rank(x) == f64_rank(y);
}

bool f64_less(ulong x, ulong y) {
  return f64_are_ordered(x, y) && f64_rank(x) < f64_rank(y);
}

bool f64_at_most(ulong x, ulong y) {
  return f64_are_ordered(x, y) && f64_rank(x) <= f64_rank(y);
}

ulong f64_min(ulong x, ulong y) {
  return f64_is_nan(x) || f64_less(x, y) ? x : y;
}

ulong f64_max(ulong x, ulong y) {
  return f64_is_nan(x) || f64_less(y, x) ? x : y;
}

ulong f64_add(ulong x, ulong y) {
  const bool cancels_infinity = f64_abs(x) == kInfinity && y == f64_neg(x);
  return f64_pack_if(f64_are_ordered(x, y) && !cancels_infinity,
                     wide_add(f64_unpack(x), f64_unpack(y)));
}

ulong f64_sub(ulong x, ulong y) { return f64_add(x, f64_neg(y)); }

ulong f64_mul(ulong x, ulong y) {
  const ulong least = min(f64_abs(x), f64_abs(y));
  const ulong most = max(f64_abs(x), f64_abs(y));
  return f64_pack_if(most < kInfinity || (most == kInfinity && least != 0),
                     wide_mul(f64_unpack(x), f64_unpack(y)));
}

ulong f64_div(ulong x, ulong y) {
  const ulong size = f64_abs(x);
  const bool is_undefined =
      size == f64_abs(y) && (size == 0 || size == kInfinity);
  return f64_pack_if(f64_are_ordered(x, y) && !is_undefined,
                     wide_div(f64_unpack(x), f64_unpack(y)));
}

ulong f64_sqrt(ulong x) {
  return f64_pack_if(f64_at_most(0, x), wide_sqrt(f64_unpack(x)));
}

ulong f64_mod(ulong x, ulong y) {
  if (f64_abs(x) >= kInfinity || !f64_less(0, f64_abs(y))) return kNan;
  if (f64_abs(x) < f64_abs(y)) return x;
  const Wide above = f64_unpack(x);
  const Wide below = f64_unpack(y);
  ulong rest = above.digits;
  for (int i = above.exponent; i >= below.exponent; --i)
    rest = (rest >= below.digits ? rest - below.digits : rest) << 1;
  return f64_pack(wide_make(rest, below.exponent - 1, above.is_negative));
}

ulong f64_truncate(ulong x) {
  const int exponent = (int)(f64_abs(x) >> 52) - 1023;
  return x & (exponent < 0 ? kSign : ULONG_MAX << max(52 - exponent, 0));
}

ulong f64_floor(ulong x) {
  const ulong whole = f64_truncate(x);
  return x > kSign && whole != x ? f64_sub(whole, kOne) : whole;
}

ulong f64_ceil(ulong x) { return f64_neg(f64_floor(f64_neg(x))); }

// From 2^52 on no number has a fraction, so adding that rounds.
ulong f64_round(ulong x) {
  const ulong large = 0x4330000000000000UL;
  if (f64_abs(x) >= large) return x;
  return f64_sub(f64_add(f64_abs(x), large), large) | (x & kSign);
}
