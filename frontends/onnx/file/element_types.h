// ONNX's element types, and the dtypes in which Weft holds them.

#ifndef WEFT_FRONTENDS_ONNX_FILE_ELEMENT_TYPES_H_
#define WEFT_FRONTENDS_ONNX_FILE_ELEMENT_TYPES_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/dtype.h"

namespace weft::onnx_import {

// The layout of a float of 8 bits or fewer.
struct SmallFloat {
  enum class Specials : uint8_t {
    kNone,
    kIeee,       // The greatest exponent holds the infinities and NaN.
    kLastIsNan,  // The greatest magnitude is NaN.
    kMinusZeroIsNan,
  };

  int exponent_bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  Specials specials = Specials::kNone;

  // A format with no mantissa holds only powers of two, and so has no sign.
  bool is_signed() const { return mantissa_bits > 0; }
  int sign_bit() const { return 1 << (exponent_bits + mantissa_bits); }
  double ValueOf(int code) const;
};

struct ElementType {
  enum class Form : uint8_t {
    kLacking,
    kPlain,
    kString,
    kSmallInteger,  // Held as its value, one in each byte.
    kSmallFloat,    // Held as its code, one in each byte.
  };

  std::string_view name;
  Form form = Form::kLacking;
  DType dtype = DType::kU8;
  // What an element takes in a file, where that is less than its dtype does.
  int packed_bits = 0;
  SmallFloat format = {};

  bool is_plain() const { return form == Form::kPlain; }
  bool is_string() const { return form == Form::kString; }
};

// `code` is a TensorProto.DataType. One that Weft lacks gives kUnimplemented.
absl::StatusOr<const ElementType*> ElementTypeNumbered(int64_t code);
// Null if there is none.
const ElementType* ElementTypeNamed(std::string_view name);
const ElementType* ElementTypeOf(DType dtype);

// The same as `ElementTypeNumbered`, where only a plain type will do.
absl::StatusOr<DType> DecodeDType(int64_t code);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_ELEMENT_TYPES_H_
