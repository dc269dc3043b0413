// Imports the ONNX ops that Weft lacks as calls of ops. See docs/own-ops.md.

#ifndef WEFT_FRONTENDS_ONNX_BIND_H_
#define WEFT_FRONTENDS_ONNX_BIND_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace weft {

// From now on, each output of a node of that domain and type is a call of one
// of `ops`, on the node's inputs, with the node's attributes of the same names.
// The binding replaces any earlier one, and a function of the model's own. It
// holds names, so it follows an op that is defined again. Any thread may call
// this.
absl::Status BindOnnx(std::string_view domain, std::string_view op_type,
                      std::vector<std::string> ops);

// The domain and the type of each binding, in order, as one text.
std::string BoundOnnxNames();

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_BIND_H_
