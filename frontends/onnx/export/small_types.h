// Weft holds an integer of 4 or 2 bits as its value in a byte, and a float of 8
// or 4 bits as its code. These convert at the ports, which keep ONNX's types.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_SMALL_TYPES_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_SMALL_TYPES_H_

#include "frontends/onnx/export/builder.h"
#include "frontends/onnx/file/element_types.h"

namespace weft::onnx_export {

// Neither changes a value of a plain type.
Value FromPort(const Value& port, const onnx_import::ElementType& type);
Value ToPort(const Value& bytes, const onnx_import::ElementType& type);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_SMALL_TYPES_H_
