#include "backends/opencl/source.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "backends/opencl/routines/routines.h"

namespace weft::opencl {

Text Infix(const Text& a, std::string_view op, const Text& b,
           Text::Binding binding) {
  const auto tighter = static_cast<Text::Binding>(binding + 1);
  return {absl::StrCat(a.In(binding < Text::kSum ? tighter : binding), " ", op,
                       " ", b.In(tighter)),
          binding};
}

Text Applied(std::string_view function, const std::vector<Text>& args) {
  const auto append = [](std::string* out, const Text& arg) {
    *out += arg.code;
  };
  return {absl::StrCat(function, "(", absl::StrJoin(args, ", ", append), ")"),
          Text::kCall};
}

Text Converted(std::string_view type, const Text& value) {
  return {absl::StrCat("(", type, ")", value.In(Text::kPrefix)), Text::kPrefix};
}

Text Ternary(const Text& condition, const Text& if_true, const Text& if_false) {
  return {absl::StrCat(condition.In(Text::kComparison), " ? ",
                       if_true.In(Text::kComparison), " : ",
                       if_false.In(Text::kComparison)),
          Text::kLoosest, if_true.is_narrow && if_false.is_narrow};
}

std::string Identifier(std::string_view name, size_t number) {
  constexpr size_t kMaxLength = 32;
  std::string safe;
  for (const char c :
       name.substr(name.size() - std::min(name.size(), kMaxLength))) {
    if (!safe.empty() || absl::ascii_isalpha(c))
      safe += absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  }
  // No built-in ends with an underscore.
  return absl::StrCat(safe.empty() ? "v" : safe, "_", number, "_");
}

void Source::Refuse(std::string_view reason) const {
  throw Refusal{UnsupportedAt(span_, reason)};
}

std::string Source::TypeOf(DType dtype, int width) {
  const std::string lanes = width > 1 ? absl::StrCat(width) : "";
  if (dtype == DType::kF64) {
    if (!device_.has_f64) return "ulong" + lanes;
    uses_f64_ = true;
    return "double" + lanes;
  }
  if (IsFloat(dtype)) return "float" + lanes;
  if (dtype == DType::kBool) return "bool";
  const int bits = BitWidth(dtype);
  return absl::StrCat(IsSigned(dtype) ? "" : "u",
                      bits == 8    ? "char"
                      : bits == 16 ? "short"
                      : bits == 32 ? "int"
                                   : "long",
                      lanes);
}

std::string Source::StoredTypeOf(DType dtype) {
  if (dtype == DType::kBool) return "uchar";
  return IsFloat(dtype) && BitWidth(dtype) == 16 ? "ushort" : TypeOf(dtype);
}

std::string Source::Helper(std::string_view name, DType dtype,
                           std::string_view definition, int width) {
  const std::string type = TypeOf(dtype, width);
  const std::string full = absl::StrCat("weft_", name, "_", type);
  if (helper_names_.insert(full).second) {
    absl::StrAppend(
        &helpers_, "\n",
        absl::StrReplaceAll(definition,
                            {{"$F", full},
                             {"$T", type},
                             {"$U", BitWidth(dtype) > 32 ? "ulong" : "uint"}}),
        "\n");
  }
  return full;
}

void Source::AddRoutine(const std::string& name) {
  if (!helper_names_.insert(name).second) return;
  const Routine& routine = *FindRoutine(name);
  for (const std::string& needed : routine.needs) AddRoutine(needed);
  absl::StrAppend(&helpers_, "\n", routine.definition);
}

Text Source::Call(std::string_view routine, const std::vector<Text>& args) {
  AddRoutine(std::string(routine));
  return Applied(routine, args);
}

size_t Source::AddMessage(std::vector<std::string> pieces) {
  if (span_.known()) pieces.front().insert(0, span_.Location() + ": ");
  if (const std::string excerpt = span_.Excerpt(); !excerpt.empty())
    absl::StrAppend(&pieces.back(), "\n", excerpt);
  messages_.push_back(std::move(pieces));
  return messages_.size() - 1;
}

std::string Source::text() const {
  return absl::StrCat(
      "#pragma OPENCL FP_CONTRACT ", strict_fp_ ? "OFF" : "ON", "\n",
      uses_f64_ ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
      helpers_, functions_);
}

}  // namespace weft::opencl
