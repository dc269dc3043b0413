// Eight threads call step.weft 10,000 times, each with a context of its own.

#include <string.h>

#include "run_threads.h"
#include "step.h"

enum { kThreads = 8, kCalls = 10000 / kThreads, kRows = 128 };

static float cache[kRows][4];
static WeftModel* model;

static DLTensor View(void* data, int rank, int64_t* shape) {
  return (DLTensor){data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, shape, NULL, 0};
}

static void* Call(void* failures) {
  const WeftApi* weft = step_library();
  WeftContext* context = weft->new_context(model, 2);
  float scale = 2;
  int64_t shapes[2][2] = {{kRows, 4}, {1, 4}};
  const DLTensor inputs[] = {View(cache, 2, shapes[0]),
                             View(cache[1], 2, shapes[1]),
                             View(&scale, 0, NULL)};
  for (int i = 0; i < kCalls; ++i) {
    DLManagedTensor* outputs[2] = {NULL, NULL};
    if (weft->run(context, inputs, 3, outputs, 2) != 0) return failures;
    const float* products = outputs[1]->dl_tensor.data;
    const int row = i % kRows;
    if (memcmp(outputs[0]->dl_tensor.data, cache, sizeof cache) != 0 ||
        products[row * kRows + kRows - 1] != row * (kRows - 1))
      return failures;
    for (int k = 0; k < 2; ++k) outputs[k]->deleter(outputs[k]);
  }
  weft->delete_context(context);
  return NULL;
}

int main(void) {
  for (int row = 0; row < kRows; ++row) cache[row][0] = row;
  model = step_library()->load(NULL);
  RunThreads(kThreads, Call);
  return 0;
}
