// The OpenCL C of a whole module while it is written: its helper functions and
// its messages, and the pieces of text that expressions are made of.

#ifndef WEFT_BACKENDS_OPENCL_SOURCE_H_
#define WEFT_BACKENDS_OPENCL_SOURCE_H_

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "ir/span.h"
#include "runtime/dtype.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// Thrown for what this target cannot compile.
struct Refusal {
  absl::Status status;
};

// An expression of C that has no effects.
struct Text {
  // How tightly its outermost operator binds.
  enum Binding : uint8_t {
    kLoosest,
    kComparison,
    kSum,
    kProduct,
    kPrefix,
    kCall,
    kAtom
  };

  // In parentheses if it binds less tightly than `least`.
  std::string In(Binding least) const {
    return binding < least ? "(" + code + ")" : code;
  }

  std::string code;
  Binding binding = kAtom;
  // An `index` is a `long`, unless its range lets it be an `int`.
  bool is_narrow = false;
  // What the host can tell of an `index`: a term of its `TermBuilder`, or -1.
  int32_t term = -1;
};

Text Infix(const Text& a, std::string_view op, const Text& b,
           Text::Binding binding);
Text Applied(std::string_view function, const std::vector<Text>& args);
Text Converted(std::string_view type, const Text& value);
Text Ternary(const Text& condition, const Text& if_true, const Text& if_false);

// A name of C that starts like a user's. `number` makes it unique, and keeps it
// from being a keyword or a built-in.
std::string Identifier(std::string_view name, size_t number);

class Source {
 public:
  Source(const Device& device, bool strict_fp)
      : device_(device), strict_fp_(strict_fp) {}

  const Device& device() const { return device_; }
  bool strict_fp() const { return strict_fp_; }
  bool uses_f64() const { return uses_f64_; }
  bool uses_exact_division() const { return uses_exact_division_; }
  bool uses_subnormals() const { return uses_subnormals_; }
  // Whether the device keeps subnormal `f32`, and whether it rounds their
  // division and square roots correctly. If it does, the code then loads only
  // on such a device.
  bool RelyOnSubnormals() { return uses_subnormals_ = device_.has_subnormals; }
  bool RelyOnExactDivision() {
    return uses_exact_division_ = device_.rounds_correctly;
  }
  Span span() const { return span_; }
  void set_span(Span span) { span_ = span; }
  [[noreturn]] void Refuse(std::string_view reason) const;

  // The type of a value, and that of an element in memory. On a device without
  // `f64`, a `ulong` holds its bits, so only operators.h may compute with it.
  std::string TypeOf(DType dtype, int width = 1);
  std::string StoredTypeOf(DType dtype);

  // Defines `weft_NAME_TYPE`, unless that exists, and gives its name. In
  // `definition`, `$F` is that name, `$T` the type, and `$U` an unsigned type
  // in which it wraps.
  std::string Helper(std::string_view name, DType dtype,
                     std::string_view definition, int width = 1);
  // Calls a routine of the library, which it adds to the source.
  Text Call(std::string_view routine, const std::vector<Text>& args);
  void AddFunction(std::string_view text) { functions_ += text; }
  // The number of an error at the current place.
  size_t AddMessage(std::vector<std::string> pieces);

  std::string text() const;
  const std::vector<std::vector<std::string>>& messages() const {
    return messages_;
  }

 private:
  void AddRoutine(const std::string& name);

  const Device& device_;
  bool strict_fp_;
  bool uses_f64_ = false;
  bool uses_exact_division_ = false;
  bool uses_subnormals_ = false;
  Span span_;
  std::set<std::string> helper_names_;
  std::string helpers_;
  std::string functions_;
  std::vector<std::vector<std::string>> messages_;
};

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_SOURCE_H_
