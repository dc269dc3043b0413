// Four threads step through decoder.weft, each with the state of its own
// context.

#include <math.h>

#include "decoder.h"
#include "run_threads.h"

enum { kThreads = 4, kSteps = 1500 };

static WeftModel* model;

static void* Decode(void* failures) {
  const WeftApi* weft = decoder_library();
  WeftContext* context = weft->new_context(model, 2);
  float row[8] = {0};
  int64_t shape[] = {1, 1, 8};
  const DLTensor input = {row,   {kDLCPU, 0}, 3, {kDLFloat, 32, 1},
                          shape, NULL,        0};
  for (int i = 0; i < kSteps; ++i) {
    row[0] = i;
    DLManagedTensor* mean = NULL;
    if (weft->run(context, &input, 1, &mean, 1) != 0 ||
        fabs(*(float*)mean->dl_tensor.data - i / 2.0) > 0.01)
      return failures;
    mean->deleter(mean);
  }
  weft->delete_context(context);
  return NULL;
}

int main(void) {
  model = decoder_library()->load(NULL);
  RunThreads(kThreads, Decode);
  return 0;
}
