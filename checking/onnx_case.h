// Checks a test folder in ONNX's layout: `model.onnx`, and `input_N.pb` and
// `output_N.pb` under each `test_data_set_N/`.

#ifndef WEFT_CHECKING_ONNX_CASE_H_
#define WEFT_CHECKING_ONNX_CASE_H_

#include <string>

#include "absl/status/status.h"
#include "driver/compile.h"
#include "runtime/numbers/compare.h"

namespace weft {

bool IsOnnxCase(const std::string& folder);

// Compiles the model once and runs every data set, of which there must be one
// at least. The code kUnimplemented means that Weft refused a named feature.
absl::Status CheckOnnxCase(const std::string& folder,
                           const CompileOptions& options, Tolerance tolerance);

}  // namespace weft

#endif  // WEFT_CHECKING_ONNX_CASE_H_
