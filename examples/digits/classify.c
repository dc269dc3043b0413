// Classifies a drawn digit with a model that was compiled ahead of time.

#include <stdio.h>

#include "examples/digits_model.h"

enum { kSide = 8, kDigits = 10 };

static const char kDrawing[kSide][kSide + 1] = {
    "..#####.",  //
    "..#####.",  //
    ".....##.",  //
    "..#####.",  //
    "..####..",  //
    "...##...",  //
    "...##...",  //
    "..##....",
};

int main(void) {
  const WeftApi* weft = digits_model_library();
  WeftModel* model = weft->load(NULL);
  WeftContext* context = model ? weft->new_context(model, 1) : NULL;

  float pixels[kSide][kSide];
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) pixels[y][x] = kDrawing[y][x] == '#';
  }
  int64_t shape[] = {1, 1, kSide, kSide};
  const DLTensor image = {.data = pixels,
                          .device = {kDLCPU, 0},
                          .ndim = 4,
                          .dtype = {kDLFloat, 32, 1},
                          .shape = shape};
  DLManagedTensor* result = NULL;
  if (!context || weft->run(context, &image, 1, &result, 1) != 0) {
    fprintf(stderr, "error: %s\n", weft->error());
    return 1;
  }

  const float* scores = result->dl_tensor.data;
  int best = 0;
  for (int digit = 1; digit < kDigits; ++digit) {
    if (scores[digit] > scores[best]) best = digit;
  }
  printf("%d\n", best);

  result->deleter(result);
  weft->delete_context(context);
  weft->unload(model);
  return 0;
}
