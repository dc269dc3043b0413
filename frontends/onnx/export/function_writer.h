// Writes the statements of a `func` as ONNX nodes. Calls of other funcs are
// inlined, a branch becomes an If, and `loop` a Loop.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_FUNCTION_WRITER_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_FUNCTION_WRITER_H_

#include <vector>

#include "frontends/onnx/export/builder.h"
#include "ir/module.h"

namespace weft::onnx_export {

// ONNX has no tuples, so a value is held as the tensors, scalars and shapes in
// it, in order. These are their types. It refuses a type with any other part.
std::vector<Type> LeavesOf(const Type& type);

// Gives the leaves of the result. `args` are those of the parameters, whose
// ranks and constant dimensions are taken on trust.
Values WriteFunction(Builder& builder, const Module& module,
                     const Function& function, const Values& args);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_FUNCTION_WRITER_H_
