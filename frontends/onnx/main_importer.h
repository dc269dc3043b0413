// Makes a function of a model's main graph, whose parameters and results are
// the tensors as which the graph's inputs and outputs pass.

#ifndef WEFT_FRONTENDS_ONNX_MAIN_IMPORTER_H_
#define WEFT_FRONTENDS_ONNX_MAIN_IMPORTER_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/onnx/file/model.h"
#include "frontends/onnx/source.h"
#include "ir/nodes.h"

namespace weft::onnx_import {

// See `ImportedOnnx`.
struct ImportedMain {
  Function function;
  absl::Status needs_call;
  std::map<std::string, bool> outcomes;
};

absl::StatusOr<ImportedMain> ImportMain(const Model& model,
                                        const OnnxSource& source);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_MAIN_IMPORTER_H_
