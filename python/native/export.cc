// Writing a module as an ONNX model.

#include "frontends/onnx/export/export.h"

#include <cstdint>
#include <string>

#include "python/native/bindings.h"
#include "python/native/gil.h"
#include "python/native/node_object.h"

namespace weft::python {

void BindExport(py::module_& module) {
  module.def(
      "export_onnx", [](const Module& source, const std::string& path,
                        const std::string& entry, int64_t max_inline_bytes) {
        const WithoutGil released;
        RaiseIfError(ExportOnnx(source, path, {entry, max_inline_bytes}));
      });
}

}  // namespace weft::python
