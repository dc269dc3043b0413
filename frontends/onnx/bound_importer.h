// The importer of a node that a user has bound to ops.

#ifndef WEFT_FRONTENDS_ONNX_BOUND_IMPORTER_H_
#define WEFT_FRONTENDS_ONNX_BOUND_IMPORTER_H_

#include <optional>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {

std::optional<OpImporter> BoundImporterFor(const ModelNode& node);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_BOUND_IMPORTER_H_
