// Operations on `float` for a device whose own are not exact. OpenCL lets a
// quotient be 2.5 units off and a square root 3, and lets any operation take a
// subnormal for zero. These work on the bits, so they do neither.

int f32_size(float x) { return as_int(x) & 0x7fffffff; }

// Whether it is finite and not zero.
bool f32_is_ordinary(float x) { return (uint)(f32_size(x) - 1) < 0x7f7fffff; }

// The digits of an ordinary number, from 2^23 to below 2^24, and its exponent.
int2 f32_split(float x) {
  const int size = f32_size(x);
  const int shift = max(clz(size) - 8, 0);
  return (int2)((size << shift & 0x7fffff) | 0x800000,
                max(size >> 23, 1) - shift - 127);
}

// The device's own quotient gives 25 digits, of which the last few may be
// wrong. The remainder that they leave is small, so it is exact in 32 bits, and
// corrects them. That needs no `fma`, which some of these devices emulate.
float f32_div(float x, float y) {
  const int2 above = f32_split(x);
  const int2 below = f32_split(y);
  const int scale = above.x < below.x ? 25 : 24;
  const float inverse = 1.0f / (float)below.x;
  int digits = (int)((float)above.x * (float)(1 << scale) * inverse);
  int rest = as_int(((uint)above.x << scale) - (uint)digits * (uint)below.x);
  const int steps = (int)rint((float)rest * inverse);
  rest -= steps * below.x;
  digits += steps - (rest < 0);
  const int field = above.y - below.y + 151 - scale;
  const int dropped = clamp(2 - field, 1, 26);
  const int kept = digits >> dropped;
  const int tail = (digits - (kept << dropped)) * 2 + (rest != 0);
  const int rounded = kept + (tail + (kept & 1) > 1 << dropped);
  const uint size =
      field > 254 ? 0x7f800000 : (max(field - 1, 0) << 23) + rounded;
  if (f32_is_ordinary(x) && f32_is_ordinary(y))
    return as_float(size | ((as_uint(x) ^ as_uint(y)) & 0x80000000));
  return (f32_is_ordinary(x) ? copysign(1.0f, x) : x) /
         (f32_is_ordinary(y) ? copysign(1.0f, y) : y);
}

// This corrects 25 digits in the same way. No root lies on a tie.
float f32_sqrt(float x) {
  if (!f32_is_ordinary(x)) return x == -INFINITY ? NAN : x;
  if (as_int(x) < 0) return NAN;
  const int2 parts = f32_split(x);
  const uint square = parts.x << (parts.y & 1);
  const float estimate = sqrt((float)square * 0x1p25f);
  uint digits = (uint)estimate;
  digits += (int)rint((float)as_int((square << 25) - digits * digits) * 0.5f /
                      estimate);
  digits -= as_int((square << 25) - digits * digits) < 0;
  return as_float((((parts.y >> 1) + 126) << 23) + ((digits + 1) >> 1));
}

// Numbers have the order of these integers.
int f32_rank(float x) { return as_int(x) < 0 ? -f32_size(x) : f32_size(x); }

bool f32_equal(float x, float y) {
  return !isunordered(x, y) && f32_rank(x) == f32_rank(y);
}

bool f32_less(float x, float y) {
  return !isunordered(x, y) && f32_rank(x) < f32_rank(y);
}

bool f32_at_most(float x, float y) {
  return !isunordered(x, y) && f32_rank(x) <= f32_rank(y);
}

float f32_min(float x, float y) { return isnan(x) || f32_less(x, y) ? x : y; }

float f32_max(float x, float y) { return isnan(x) || f32_less(y, x) ? x : y; }

bool f32_is_subnormal(float x) { return (uint)(f32_size(x) - 1) < 0x7fffff; }

float f32_floor(float x) {
  return floor(f32_is_subnormal(x) ? copysign(0.5f, x) : x);
}

float f32_ceil(float x) {
  return ceil(f32_is_subnormal(x) ? copysign(0.5f, x) : x);
}

// The bits of a subnormal count units of 2^-149.
float f32_log(float x) {
  const bool is_tiny = f32_is_subnormal(x);
  return log(is_tiny ? (float)f32_rank(x) : x) - (is_tiny ? 103.278931f : 0.0f);
}
