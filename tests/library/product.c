// Compares a compiled product of u8[9, 23] and u8[23, 37] with plain loops.
// A_TYPE and B_TYPE say how the model reads those bytes.

#include "product.h"

#include <stdint.h>
#include <stdio.h>

enum { kRows = 9, kDepth = 23, kColumns = 37 };

// Half of the values are extremes of the signed or of the unsigned type.
static uint8_t Next(void) {
  static const uint8_t kExtremes[] = {0, 127, 128, 255};
  static uint32_t state = 1;
  state = (state * 1664525U) + 1013904223U;
  return state >> 31 ? kExtremes[(state >> 20) % 4] : (uint8_t)(state >> 16);
}

int main(void) {
  uint8_t a[kRows * kDepth];
  uint8_t b[kDepth * kColumns];
  for (int i = 0; i < kRows * kDepth; ++i) a[i] = Next();
  for (int i = 0; i < kDepth * kColumns; ++i) b[i] = Next();
  int64_t shape[] = {kRows, kDepth, kColumns};
  DLTensor inputs[2] = {{.data = a,
                         .device = {kDLCPU, 0},
                         .ndim = 2,
                         .dtype = {kDLUInt, 8, 1},
                         .shape = shape}};
  inputs[1] = inputs[0];
  inputs[1].data = b;
  inputs[1].shape = shape + 1;

  const WeftApi* weft = product_library();
  WeftModel* model = weft->load(NULL);
  WeftContext* context = model ? weft->new_context(model, 1) : NULL;
  DLManagedTensor* result = NULL;
  if (!context || weft->run(context, inputs, 2, &result, 1) != 0) {
    fprintf(stderr, "error: %s\n", weft->error());
    return 1;
  }
  const int32_t* sums = result->dl_tensor.data;
  int equal = 0;
  for (int i = 0; i < kRows * kColumns; ++i) {
    int32_t sum = 0;
    for (int k = 0; k < kDepth; ++k)
      sum += (A_TYPE)a[(i / kColumns * kDepth) + k] *
             (B_TYPE)b[(k * kColumns) + (i % kColumns)];
    equal += sum == sums[i];
  }
  printf("%d\n", equal);
  return 0;
}
