// Conversions between `float` and the bits of 16-bit floats. `vload_half` would
// be shorter, but the aliasing rules forbid it on a `ushort` variable, and no
// variable can be a `half`.

float from_bf16(ushort bits) { return as_float((uint)bits << 16); }

ushort to_bf16(float x) {
  const uint bits = as_uint(x);
  return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

float from_f16(ushort bits) {
  const uint size = bits & 0x7fff;
  const uint rebiased =
      (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
  const uint wide = size < 0x400 ? as_uint((float)size * 0x1p-24f) : rebiased;
  return as_float(wide | (uint)(bits & 0x8000) << 16);
}

// The last digit of 0.5 is worth the least `f16`, so adding that rounds a
// subnormal result.
ushort to_f16(float x) {
  const uint size = as_uint(x) & 0x7fffffff;
  const uint subnormal = as_uint(as_float(size) + 0.5f) - 0x3f000000;
  const uint normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  const uint rounded = size < 0x38800000 ? subnormal : min(normal, 0x7c00u);
  return (size > 0x7f800000 ? 0x7e00 : rounded) | (as_uint(x) >> 16 & 0x8000);
}
