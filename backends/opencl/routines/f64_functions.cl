// The exponential, the logarithm and their like for `f64`, on a device without
// it. They are summed from series in wide numbers, whose ten further digits
// keep the result within a unit, and that of an extreme power within a few.

// 1 + z r(1) (1 + z r(2) (1 + ...)), where r(k) is `above` over `below`. Those
// are the coefficients of k^2, k and 1. The sum is a fraction until the end.
Wide wide_series(Wide z, int terms, int3 above, int3 below) {
  Wide numerator = wide_of(1);
  Wide denominator = numerator;
  for (int k = terms; k > 0; --k) {
    const Wide factor =
        wide_mul(z, wide_of((above.x * k + above.y) * k + above.z));
    denominator =
        wide_mul(denominator, wide_of((below.x * k + below.y) * k + below.z));
    numerator = wide_add(denominator, wide_mul(factor, numerator));
  }
  return wide_div(numerator, denominator);
}

// The nearest integer, up to 2^15 in size.
int wide_nearest(Wide x) {
  const int size =
      (int)(min(wide_whole(wide_scaled(x, 1)), 1UL << 16) + 1) >> 1;
  return x.is_negative ? -size : size;
}

// The first part of log(2) is short, so that its product with `n` is exact.
Wide wide_plus_log2s(Wide x, Wide n) {
  const Wide first = wide_mul(n, wide_make(0x58b90bfbe8e70000UL, -1, false));
  return wide_add(wide_add(x, first),
                  wide_mul(n, wide_make(0x5e6af278ece600fdUL, -48, false)));
}

// For sizes up to a half.
Wide wide_small_expm1(Wide x) {
  return wide_mul(x, wide_series(x, 16, (int3)(0, 0, 1), (int3)(0, 1, 1)));
}

Wide wide_exp(Wide x) {
  if (x.exponent >= 14) return wide_make(!x.is_negative, kFar, false);
  const int n =
      wide_nearest(wide_mul(x, wide_make(0x5c551d94ae0bf85eUL, 0, false)));
  return wide_scaled(
      wide_plus(wide_small_expm1(wide_plus_log2s(x, wide_of(-n))), 1), n);
}

Wide wide_expm1(Wide x) {
  return x.exponent < -1 ? wide_small_expm1(x) : wide_plus(wide_exp(x), -1);
}

// atan(x), or atanh(x), for sizes up to a fifth.
Wide wide_small_atan(Wide x, bool is_hyperbolic) {
  const Wide z = wide_signed(wide_mul(x, x), !is_hyperbolic);
  return wide_mul(x, wide_series(z, 13, (int3)(0, 2, -1), (int3)(0, 2, 1)));
}

// From minus a quarter to a half.
Wide wide_small_log1p(Wide x) {
  return wide_scaled(wide_small_atan(wide_div(x, wide_plus(x, 2)), true), 1);
}

// The power of two that divides `x` into the range of 0.75 to 1.5.
int wide_twos(Wide x) { return x.exponent + (x.digits >= 3UL << 61); }

// The logarithm of what that division leaves.
Wide wide_log_without_twos(Wide x) {
  return wide_small_log1p(wide_plus(wide_scaled(x, -wide_twos(x)), -1));
}

Wide wide_log(Wide x) {
  if (abs(x.exponent) > kFar / 4) return wide_make(1, kFar, x.exponent < 0);
  return wide_plus_log2s(wide_log_without_twos(x), wide_of(wide_twos(x)));
}

Wide wide_log1p(Wide x) {
  return x.exponent < -2 ? wide_small_log1p(x) : wide_log(wide_plus(x, 1));
}

// 1 + sqrt(1 + x^2). Dividing a tangent by it halves the angle.
Wide wide_halver(Wide x) {
  return wide_plus(wide_sqrt(wide_plus(wide_mul(x, x), 1)), 1);
}

Wide wide_atan(Wide x) {
  for (int i = 0; i < 3; ++i) x = wide_div(x, wide_halver(x));
  return wide_scaled(wide_small_atan(x, false), 3);
}

// The bits of 2/pi. The point comes after two words.
__constant ulong kTwoOverPi[] = {
    0x0000000000000000UL, 0x0000000000000000UL, 0xa2f9836e4e441529UL,
    0xfc2757d1f534ddc0UL, 0xdb6295993c439041UL, 0xfe5163abdebbc561UL,
    0xb7246e3a424dd2e0UL, 0x06492eea09d1921cUL, 0xfe1deb1cb129a73eUL,
    0xe88235f52ebb4484UL, 0xe99c7026b45f7e41UL, 0x3991d639835339f4UL,
    0x9c845f8bbdf9283bUL, 0x1ff897ffde05980fUL, 0xef2f118b5a0a6d1fUL,
    0x6d367ecf27cb09b7UL, 0x4f463f669e5fea2dUL, 0x7527bac7ebe5f17bUL,
    0x3d0739f78a5292eaUL, 0x6bfb5fb11f8d5d08UL, 0x56033046fc7b6babUL};

ulong two_over_pi_from(int bit) {
  return kTwoOverPi[bit >> 6] << (bit & 63) |
         kTwoOverPi[(bit >> 6) + 1] >> 1 >> (63 - (bit & 63));
}

// The sine of `x`, which is finite and not negative, plus some right angles. By
// Payne and Hanek's method, it skips the bits of 2/pi that give whole turns.
Wide wide_sine(Wide x, int right_angles) {
  if (x.exponent >= -1) {
    const int bit = x.exponent + 64;
    const ulong middle = two_over_pi_from(bit + 64);
    const ulong carried = mul_hi(x.digits, two_over_pi_from(bit + 128));
    const ulong low = x.digits * middle + carried;
    const ulong high = x.digits * two_over_pi_from(bit) +
                       mul_hi(x.digits, middle) + (low < carried);
    right_angles += (high + (1UL << 61)) >> 62;
    const Wide rest =
        wide_add(wide_of(as_long(high << 2) >> 2), wide_make(low, -2, false));
    x = wide_mul(rest, wide_make(0x6487ed5110b4611aUL, -62, false));
  }
  const bool is_cosine = right_angles & 1;
  Wide y = wide_series(wide_signed(wide_mul(x, x), true), 11, (int3)(0, 0, 1),
                       (int3)(4, is_cosine ? -2 : 2, 0));
  if (!is_cosine) y = wide_mul(x, y);
  return wide_signed(y, y.is_negative ^ (right_angles >> 1 & 1));
}

Wide f64_size(ulong x) { return f64_unpack(f64_abs(x)); }

// An odd function of `x`, from its `value` at the size of `x`. It is defined up
// to the size `most`.
ulong f64_odd(ulong x, ulong most, Wide value) {
  return f64_pack_if(f64_abs(x) <= most, value) ^ (x & kSign);
}

ulong f64_exp(ulong x) {
  return f64_pack_if(!f64_is_nan(x), wide_exp(f64_unpack(x)));
}

ulong f64_expm1(ulong x) {
  return f64_pack_if(!f64_is_nan(x), wide_expm1(f64_unpack(x)));
}

ulong f64_log(ulong x) {
  return f64_pack_if(f64_at_most(0, x), wide_log(f64_size(x)));
}

ulong f64_log1p(ulong x) {
  return f64_at_most(f64_neg(kOne), x) ? f64_pack(wide_log1p(f64_unpack(x)))
                                       : kNan;
}

ulong f64_sin(ulong x) {
  return f64_abs(x) < kInfinity
             ? f64_odd(x, kInfinity, wide_sine(f64_size(x), 0))
             : kNan;
}

ulong f64_cos(ulong x) {
  return f64_abs(x) < kInfinity ? f64_pack(wide_sine(f64_size(x), 1)) : kNan;
}

ulong f64_tan(ulong x) {
  if (f64_abs(x) >= kInfinity) return kNan;
  return f64_odd(
      x, kInfinity,
      wide_div(wide_sine(f64_size(x), 0), wide_sine(f64_size(x), 1)));
}

ulong f64_atan(ulong x) {
  return f64_odd(x, kInfinity, wide_atan(f64_size(x)));
}

ulong f64_asin(ulong x) {
  const Wide a = f64_size(x);
  const Wide cosine =
      wide_sqrt(wide_mul(wide_sub(wide_of(1), a), wide_plus(a, 1)));
  return f64_odd(x, kOne,
                 wide_scaled(wide_atan(wide_div(a, wide_plus(cosine, 1))), 1));
}

ulong f64_acos(ulong x) {
  const Wide a = f64_unpack(x);
  const Wide tangent =
      wide_sqrt(wide_div(wide_sub(wide_of(1), a), wide_plus(a, 1)));
  return f64_pack_if(f64_abs(x) <= kOne, wide_scaled(wide_atan(tangent), 1));
}

ulong f64_sinh(ulong x) {
  const Wide e = wide_expm1(f64_size(x));
  return f64_odd(x, kInfinity,
                 wide_scaled(wide_add(e, wide_div(e, wide_plus(e, 1))), -1));
}

ulong f64_cosh(ulong x) {
  const Wide e = wide_exp(f64_size(x));
  return f64_pack_if(!f64_is_nan(x),
                     wide_scaled(wide_add(e, wide_div(wide_of(1), e)), -1));
}

ulong f64_tanh(ulong x) {
  const Wide e = wide_expm1(wide_scaled(f64_size(x), 1));
  return f64_odd(x, kInfinity, wide_div(e, wide_plus(e, 2)));
}

ulong f64_asinh(ulong x) {
  const Wide a = f64_size(x);
  return f64_odd(
      x, kInfinity,
      wide_log1p(wide_add(a, wide_div(wide_mul(a, a), wide_halver(a)))));
}

ulong f64_acosh(ulong x) {
  const Wide a = wide_plus(f64_unpack(x), -1);
  return f64_pack_if(
      f64_at_most(kOne, x),
      wide_log1p(wide_add(a, wide_sqrt(wide_mul(a, wide_plus(a, 2))))));
}

ulong f64_atanh(ulong x) {
  const Wide a = f64_size(x);
  const Wide ratio = wide_div(wide_scaled(a, 1), wide_sub(wide_of(1), a));
  return f64_odd(x, kOne, wide_scaled(wide_log1p(ratio), -1));
}

// This series has no terms that cancel. From 6 on the result rounds to 1.
ulong f64_erf(ulong x) {
  const Wide a = f64_size(x);
  if (wide_whole(a) >= 6) return f64_odd(x, kInfinity, wide_of(1));
  const Wide square = wide_mul(a, a);
  const Wide sum =
      wide_series(wide_scaled(square, 1), 24 + 18 * (int)wide_whole(a),
                  (int3)(0, 0, 1), (int3)(0, 2, 1));
  const Wide two_over_root_pi = wide_make(0x48375d410a6db447UL, 0, false);
  return f64_odd(
      x, kInfinity,
      wide_div(wide_mul(wide_mul(two_over_root_pi, a), sum), wide_exp(square)));
}

// Whole powers of two are kept out of the logarithm, where they would lose
// digits.
ulong f64_pow(ulong x, ulong y) {
  if (x == kOne || f64_abs(y) == 0) return kOne;
  if (!f64_are_ordered(x, y)) return kNan;
  const Wide base = f64_size(x);
  const Wide power = f64_unpack(y);
  const bool is_whole = f64_truncate(y) == y;
  const bool is_odd =
      is_whole && power.exponent < 53 && (wide_whole(power) & 1);
  const ulong sign = is_odd ? x & kSign : 0;
  if (f64_abs(x) == 0 || f64_abs(x) == kInfinity)
    return sign | ((f64_abs(x) == 0) == power.is_negative ? kInfinity : 0);
  if (x > kSign && !is_whole) return kNan;
  const Wide twos = wide_mul(power, wide_of(wide_twos(base)));
  const int n = wide_nearest(twos);
  const Wide rest = wide_plus_log2s(
      wide_mul(power, wide_log_without_twos(base)), wide_plus(twos, -n));
  return sign | f64_pack(wide_scaled(wide_exp(rest), n));
}
