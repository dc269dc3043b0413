#include "frontends/onnx/file/file_format.h"

#include <climits>
#include <cstdint>
#include <optional>

#include "frontends/onnx/errors.h"
#include "runtime/system/file.h"

namespace weft::onnx_import {
namespace {

// Protobuf's wire types, and fields of ModelProto.
constexpr uint64_t kVarint = 0;
constexpr uint64_t kDelimited = 2;
constexpr uint64_t kIrVersion = 1;
constexpr uint64_t kModelVersion = 5;
constexpr uint64_t kGraph = 7;
constexpr uint64_t kOpsetImport = 8;

// The first IR version whose models must state their opsets.
constexpr uint64_t kOpsetsRequired = 3;

// Empty if the number does not end within `bytes`, or within 64 bits.
std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace

absl::Status CheckFileFormat(std::string_view bytes) {
  if (bytes.empty()) return Invalid("the file is empty");
  if (IsGitLfsPointer(bytes)) {
    return Invalid("this is a Git LFS pointer; fetch the model with ",
                   "`git lfs pull`");
  }
  const size_t size = bytes.size();
  uint64_t ir_version = 0;
  bool has_graph = false;
  bool has_opset = false;
  const auto foreign = [] { return Invalid("this is not an ONNX model"); };
  // Writers put the version first, so a model that is cut short has one.
  const auto cut_short = [&](const auto&... how) {
    return ir_version == 0 ? foreign()
                           : Invalid("the model is truncated: it ends after ",
                                     size, " bytes", how...);
  };
  while (!bytes.empty()) {
    const std::optional<uint64_t> tag = TakeVarint(bytes);
    if (!tag) return cut_short();
    const uint64_t field = *tag >> 3;
    const uint64_t wire_type = *tag & 7;
    const bool is_number = field == kIrVersion || field == kModelVersion ||
                           (field > kOpsetImport && wire_type == kVarint);
    if (field == 0 || wire_type != (is_number ? kVarint : kDelimited)) {
      return has_graph ? Invalid("the model is corrupt") : foreign();
    }
    const std::optional<uint64_t> value = TakeVarint(bytes);
    if (!value) return cut_short();
    if (field == kIrVersion) ir_version = *value;
    if (is_number) continue;
    if (*value > bytes.size()) {
      return cut_short(", and at least ", *value - bytes.size(),
                       " are missing");
    }
    bytes.remove_prefix(*value);
    has_graph |= field == kGraph;
    has_opset |= field == kOpsetImport;
  }
  if (!has_graph) return cut_short(", with no graph");
  if (!has_opset && ir_version >= kOpsetsRequired) {
    return cut_short(", with no opset");
  }
  if (size > INT_MAX) {
    return Invalid("the model is over protobuf's limit of 2 GiB; export it ",
                   "with external data");
  }
  return absl::OkStatus();
}

}  // namespace weft::onnx_import
