// An ONNX model, and what a caller settles before it is imported.

#ifndef WEFT_FRONTENDS_ONNX_SOURCE_H_
#define WEFT_FRONTENDS_ONNX_SOURCE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/tensor.h"

namespace weft {

// A number, or else the name of a symbol. An empty name stands for a new one.
using DeclaredSize = std::variant<int64_t, std::string>;
using DeclaredShapes = std::map<std::string, std::vector<DeclaredSize>>;

struct OnnxSource {
  // Messages name it, and external data is found beside it.
  std::string path;
  // If present, the model, and no file is read for it.
  std::optional<std::string_view> bytes = {};
  // Numbers for some of the inputs' symbols.
  std::map<std::string, int64_t> dims = {};
  // Each takes the place of the input or the initializer that has its name. The
  // module holds a copy.
  std::map<std::string, Tensor> constants = {};
  // Each takes the place of the shape that an input declares.
  DeclaredShapes shapes = {};
  // Inputs that are to be parameters even if they have an initializer.
  std::set<std::string> fed = {};
  // The outcomes of conditions that decide a rank, by the IDs that errors give.
  std::map<std::string, bool> assumed = {};
  // If present, the outcome of each other such condition of an If.
  std::optional<bool> guess = {};
};

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_SOURCE_H_
