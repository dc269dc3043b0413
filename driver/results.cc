#include "driver/results.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <memory>
#include <system_error>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "driver/load.h"
#include "runtime/npy.h"
#include "runtime/numbers/arithmetic.h"
#include "runtime/status_macros.h"
#include "runtime/strings.h"
#include "runtime/system/file.h"
#include "runtime/tensor_forms.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

constexpr int64_t kMaxElementsListed = 32;
// Up to here, the largest element is plain to see.
constexpr int64_t kMaxElementsAtAGlance = 8;
constexpr size_t kLineWidth = 80;

void Flatten(const Value& value, const std::string& name,
             std::vector<NamedResult>& results) {
  const auto* tuple = std::get_if<TupleValue>(&value);
  if (tuple == nullptr) return results.push_back({name, value});
  for (size_t i = 0; i < tuple->items.size(); ++i) {
    Flatten(tuple->items[i], absl::StrCat(name, "_", i), results);
  }
}

std::string FormatBriefly(DType dtype, Scalar value) {
  return IsFloat(dtype) && std::isfinite(value.f)
             ? absl::StrFormat("%.6g", value.f)
             : FormatScalar(dtype, value);
}

// Exact if that fits on a line, and otherwise to four digits.
std::string FormatElements(const Tensor& tensor) {
  std::string text = FormatTensorElements(tensor, kMaxElementsListed);
  if (text.size() <= kLineWidth || !IsFloat(tensor.dtype()) ||
      tensor.size() == 0) {
    return text;
  }
  std::vector<double> rounded(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    rounded[i] =
        std::strtod(absl::StrFormat("%.4g", tensor.Get(i).f).c_str(), nullptr);
  }
  return FormatTensorElements(
      Tensor::Wrap(DType::kF64, tensor.shape(), rounded.data(), nullptr),
      kMaxElementsListed);
}

std::string FormatPosition(const Tensor& tensor, int64_t flat) {
  std::vector<int64_t> subscripts(tensor.rank());
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    subscripts[axis] = flat % tensor.shape()[axis];
    flat /= tensor.shape()[axis];
  }
  return absl::StrCat("[", absl::StrJoin(subscripts, ", "), "]");
}

std::string FormatStatistics(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  int64_t lowest = -1;
  int64_t highest = -1;
  int64_t nans = 0;
  long double sum = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Scalar element = tensor.Get(i);
    if (IsFloat(dtype) && std::isnan(element.f)) {
      ++nans;
      continue;
    }
    sum += ScalarToDouble(dtype, element);
    const auto beats = [&](CompareOp op, int64_t best) {
      return best < 0 || ApplyCompare(op, dtype, element, tensor.Get(best));
    };
    if (beats(CompareOp::kLt, lowest)) lowest = i;
    if (beats(CompareOp::kGt, highest)) highest = i;
  }
  if (nans == tensor.size()) return "all nan";
  const auto mean = static_cast<double>(sum / (tensor.size() - nans));
  return absl::StrCat("min ", FormatBriefly(dtype, tensor.Get(lowest)),
                      ", max ", FormatBriefly(dtype, tensor.Get(highest)),
                      ", mean ", FormatBriefly(DType::kF64, {.f = mean}),
                      ", argmax ", FormatPosition(tensor, highest),
                      nans > 0 ? absl::StrCat(", and ", nans, " nan") : "");
}

std::string SummarizeStrings(const std::string& name, const Tensor& bytes) {
  std::vector<std::string> quoted;
  for (int64_t i = 0; i < std::min(StringCount(bytes), kMaxElementsListed); ++i)
    quoted.push_back(
        absl::StrCat("\"", absl::Utf8SafeCEscape(StringAt(bytes, i)), "\""));
  if (StringCount(bytes) > kMaxElementsListed) quoted.emplace_back("...");
  return absl::StrCat(
      name, ": string[",
      absl::StrJoin(bytes.shape().first(bytes.rank() - 1), ", "),
      "] = ", absl::StrJoin(quoted, ", "), "\n");
}

std::string PercentEncode(std::string_view name) {
  std::string encoded;
  for (const char byte : name) {
    if (absl::ascii_isalnum(byte) || byte == '_' || byte == '-') {
      encoded += byte;
    } else {
      absl::StrAppendFormat(&encoded, "%%%02X", static_cast<uint8_t>(byte));
    }
  }
  return encoded;
}

}  // namespace

std::vector<std::string> OutputNames(const Function& function) {
  std::vector<std::string> names;
  const Expr listed = function.attributes().Find(kOutputNamesAttribute);
  if (!listed.Is<Tuple>()) return names;
  for (const Expr& name : listed.As<Tuple>().items()) {
    names.push_back(name.Is<String>() ? name.As<String>().value() : "");
  }
  return names;
}

std::vector<NamedResult> NameResults(const Value& value,
                                     List<std::string> names) {
  const auto* tuple = std::get_if<TupleValue>(&value);
  const List<Value> items =
      tuple != nullptr ? tuple->items : List<Value>(&value, 1);
  std::vector<NamedResult> results;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool is_named = i < names.size() && !names[i].empty();
    Flatten(items[i], is_named ? names[i] : absl::StrCat("output_", i),
            results);
  }
  absl::flat_hash_set<std::string> taken;
  for (size_t i = 0; i < results.size(); ++i) {
    std::string& name = results[i].name;
    while (!taken.insert(name).second) absl::StrAppend(&name, "_", i);
  }
  return results;
}

std::vector<NamedResult> NameResults(const Value& value,
                                     const Interface& interface) {
  std::vector<NamedResult> results = NameResults(value, interface.output_names);
  size_t first = 0;
  for (const PortGroup& group : interface.output_groups) {
    const auto* tensor = std::get_if<Tensor>(&results[first].value);
    results[first].holds_strings =
        absl::StrContains(group.type, "(string") && tensor != nullptr &&
        tensor->dtype() == DType::kU8 && tensor->rank() > 0;
    first += group.port_count;
  }
  return results;
}

std::string Summarize(const NamedResult& result) {
  if (result.holds_strings)
    return SummarizeStrings(result.name, std::get<Tensor>(result.value));
  std::string text =
      absl::StrCat(result.name, ": ", FormatValueType(result.value));
  const auto* tensor = std::get_if<Tensor>(&result.value);
  if (tensor == nullptr) {
    return absl::StrCat(text, " = ", FormatValue(result.value, 0), "\n");
  }
  if (tensor->size() <= kMaxElementsListed) {
    const std::string elements = FormatElements(*tensor);
    const bool fits = text.size() + elements.size() < kLineWidth;
    absl::StrAppend(&text, fits ? " = " : " =\n  ", elements);
  }
  if (tensor->size() > kMaxElementsAtAGlance) {
    absl::StrAppend(&text, "\n  ", FormatStatistics(*tensor));
  }
  return text + "\n";
}

absl::Status WriteResults(List<NamedResult> results,
                          const std::string& folder) {
  std::vector<Tensor> tensors;
  std::deque<std::string> headers;
  std::vector<FileContents> files;
  for (const auto& [name, value, holds_strings] : results) {
    const absl::StatusOr<Tensor> tensor = ToTensorForm(value);
    const absl::StatusOr<std::string> header =
        tensor.ok() ? NpyHeader(*tensor, holds_strings) : tensor.status();
    WEFT_RETURN_IF_ERROR(WithContext(
        header.status(), absl::StrCat("cannot write the result `", name, "`")));
    tensors.push_back(*tensor);
    files.push_back(
        {(std::filesystem::path(folder) / (PercentEncode(name) + ".npy"))
             .string(),
         {headers.emplace_back(*header),
          std::string_view(tensor->data_as<char>(), tensor->byte_size())}});
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot create the folder ", folder, ": ", error.message()));
  }
  return WriteFilesAtomically(files);
}

}  // namespace weft
