#include "driver/c_header.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/library/parts.h"

namespace weft {
namespace {

constexpr std::string_view kBannerEnd = "`, compiled by Weft.";

// Nothing in a model's names may end the comment, or join it to the next line.
std::string ForComment(std::string_view text) {
  std::string safe;
  for (const char byte : text) {
    if (absl::ascii_isalnum(byte) ||
        std::string_view(" _.:+-(),").find(byte) != std::string_view::npos) {
      safe += byte;
    } else {
      absl::StrAppendFormat(&safe, "%%%02X", static_cast<uint8_t>(byte));
    }
  }
  return safe;
}

std::string ListPorts(const char* title, const std::vector<Port>& ports) {
  const auto append = [](std::string* out, const Port::Dim& dim) {
    *out += dim.size >= 0      ? absl::StrCat(dim.size)
            : dim.name.empty() ? "?"
                               : ForComment(dim.name);
  };
  std::string text = absl::StrCat("   ", title, ":\n");
  for (const Port& port : ports) {
    absl::StrAppend(
        &text, "     ", ForComment(port.name), ": ",
        DTypeName(port.dtype == DType::kIndex ? DType::kI64 : port.dtype), "[",
        port.dims ? absl::StrJoin(*port.dims, ", ", append) : "..", "]\n");
  }
  return text;
}

}  // namespace

std::string CHeaderFor(const Interface& interface, std::string_view name) {
  return absl::StrCat(
      "/* The model `", name, kBannerEnd, "\n\n",
      ListPorts("Inputs", interface.inputs),
      ListPorts("Outputs", interface.outputs), "*/\n\n", ApiHeaderText(),
      "\n#ifdef __cplusplus\nextern \"C\"\n#endif\nconst WeftApi* ", name,
      "_library(void);\n");
}

bool IsModelHeader(std::string_view text) {
  return text.substr(0, text.find('\n')).find(kBannerEnd) !=
         std::string_view::npos;
}

}  // namespace weft
