// Writes a graph-level module as an ONNX model of standard ops. See
// docs/exporting.md.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_EXPORT_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_EXPORT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

struct ExportOptions {
  // The func to write. If this is empty, `main`, or else the only function that
  // is not private.
  std::string entry = {};
  // Weights of more bytes than this in all go to the file `path` + ".data". So
  // do those that would not fit in an ONNX file.
  int64_t max_inline_bytes = int64_t{1} << 30;
};

// What ONNX cannot say gives kUnimplemented, with its name and its place. After
// any error, the files are as they were.
absl::Status ExportOnnx(const Module& module, const std::string& path,
                        const ExportOptions& options = {});

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_EXPORT_H_
