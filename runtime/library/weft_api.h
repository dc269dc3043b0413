/* The C interface of a model that Weft has compiled. It only ever grows: a
   later version adds members at the end of WeftApi. */

#ifndef WEFT_RUNTIME_LIBRARY_WEFT_API_H_
#define WEFT_RUNTIME_LIBRARY_WEFT_API_H_

/* NOLINTBEGIN(modernize-*) */

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_API_VERSION 5

/* What `run` returns if `cancel` stopped it. */
#define WEFT_CANCELLED 2

/* Any number of threads may use a model at once. */
typedef struct WeftModel WeftModel;
/* One caller's working memory and threads. It serves one call at a time. */
typedef struct WeftContext WeftContext;
/* A tensor that stays on the OpenCL device between calls, and never changes.
   Any thread may use it, with any model or context of the same library. */
typedef struct WeftDeviceTensor WeftDeviceTensor;

/* An input or an output. It lasts as long as its model. */
typedef struct WeftPort {
  const char* name;
  DLDataType dtype;
  int32_t rank;                 /* -1 if only a call decides it. */
  const int64_t* shape;         /* -1 for a size that only a call decides. */
  const char* const* dim_names; /* Each size's symbol or formula, or "". */
} WeftPort;

/* A function that fails returns NULL, or from `run` a number other than 0. */
typedef struct WeftApi {
  uint32_t version;

  /* Why this thread's last call into this library failed. */
  const char* (*error)(void);

  /* `device` is NULL, or an OpenCL device's number or a part of its name.
     Fails if this machine cannot run the code. */
  WeftModel* (*load)(const char* device);
  /* Contexts and outputs stay valid. */
  void (*unload)(WeftModel* model);

  size_t (*input_count)(const WeftModel* model);
  size_t (*output_count)(const WeftModel* model);
  const WeftPort* (*input)(const WeftModel* model, size_t index);
  const WeftPort* (*output)(const WeftModel* model, size_t index);
  /* A function with the model's parameters, in Weft's text format. */
  const char* (*signature)(const WeftModel* model);

  /* `threads` counts the caller. With 0, there is one for each usable CPU. */
  WeftContext* (*new_context)(const WeftModel* model, int threads);
  void (*delete_context)(WeftContext* context);

  /* Tensors are row-major, in the CPU's memory. Each null entry of `outputs`
     is set to a new tensor with strides, which the caller frees through its
     `deleter`. Any other entry is filled in place, must have the result's type
     and shape, and may overlap no other tensor. A failed call makes no tensor,
     but may have written to those that it was given.

     From version 4 on, an entry may be the very memory of one input. That
     donates the input, which the model then updates in place if it can. */
  int (*run)(WeftContext* context, const DLTensor* inputs, size_t input_count,
             DLManagedTensor** outputs, size_t output_count);

  /* From version 2 on. Makes the context's `run` return WEFT_CANCELLED soon,
     unless it was about to end anyway. The context stays usable. Any thread may
     call this, as may a signal handler. It does not wait. It returns 0, and has
     no effect, if the context is not running the model. */
  int (*cancel)(WeftContext* context);

  /* From version 3 on. The context's later calls draw their random numbers from
     `*seed`. With NULL, as at first, each call has a new seed. */
  void (*set_seed)(WeftContext* context, const uint64_t* seed);

  /* From version 4 on. A model that was compiled with --state keeps this many
     tensors in each context, from one `run` to the next. */
  size_t (*state_count)(const WeftModel* model);
  /* The positions, such as tokens, that the context's state holds. */
  int64_t (*state_length)(const WeftContext* context);
  /* Keeps the first `length` of them. With 0, the state starts again. It
     returns as `run` does. */
  int (*rewind)(WeftContext* context, int64_t length);

  /* From version 5 on. Copies `tensor`. The copy moves to the device with the
     first call that takes it. */
  WeftDeviceTensor* (*to_device)(const DLTensor* tensor);
  /* A new tensor in the CPU's memory, which its `deleter` frees. */
  DLManagedTensor* (*to_host)(const WeftDeviceTensor* tensor);
  void (*delete_device_tensor)(WeftDeviceTensor* tensor);
  /* As `run`, but on success it sets every entry of `outputs` to a new tensor.
     A library for the CPU has these functions too. */
  int (*run_on_device)(WeftContext* context, WeftDeviceTensor* const* inputs,
                       size_t input_count, WeftDeviceTensor** outputs,
                       size_t output_count);
} WeftApi;

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif /* WEFT_RUNTIME_LIBRARY_WEFT_API_H_ */
