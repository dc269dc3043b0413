// Multiply-adds that wait for nothing, in the host's widest vectors.

#ifdef __AVX512F__
enum { kLanes = 16 };
#else
enum { kLanes = 8 };
#endif
// Enough to hide the latency, and few enough for AVX2's registers.
enum { kChains = 12 };

typedef float Vector __attribute__((vector_size(4 * kLanes)));

// Returns the number of float operations.
__attribute__((min_vector_width(32 * kLanes))) long multiply_add(long steps,
                                                                 float* seed) {
  Vector sums[kChains];
  for (int i = 0; i < kChains; i++) sums[i] = (Vector){0} + *seed * i;
  const float factor = *seed;
  for (long step = 0; step < steps; step++) {
#pragma unroll
    for (int i = 0; i < kChains; i++) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 1; i < kChains; i++) sums[0] += sums[i];
  *seed = __builtin_reduce_max(sums[0]);
  return steps * kChains * kLanes * 2;
}
