#include "ir/text/read/encoding.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ir/text/spelling.h"
#include "runtime/system/file.h"

namespace weft::text {
namespace {

constexpr size_t kMaxTextBytes = size_t{1} << 31;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Without a byte-order mark, ASCII in UTF-16 is NULs in every other byte.
bool IsUtf16(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return true;
  }
  constexpr size_t kSample = 8;
  if (bytes.size() < kSample) return false;
  for (size_t i = 1; i < kSample; ++i) {
    if ((bytes[i] == 0) == (bytes[i - 1] == 0)) return false;
  }
  return true;
}

bool IsBinary(std::string_view bytes) {
  // Control bytes, other than white space, are rare in text of any encoding.
  const std::string_view head = bytes.substr(0, 256);
  return bytes.find('\0') != std::string_view::npos ||
         std::ranges::count_if(head, [](unsigned char byte) {
           return byte < '\t' || (byte > '\r' && byte < ' ');
         }) > 3;
}

// What `bytes` are, if they are clearly no UTF-8 text.
std::string_view Diagnose(std::string_view bytes) {
  if (bytes.size() > kMaxTextBytes) {
    return "the text is over the limit of 2 GiB";
  }
  if (IsGitLfsPointer(bytes)) {
    return "this is a Git LFS pointer; fetch the real file with `git lfs pull`";
  }
  if (IsUtf16(bytes)) return "this text is UTF-16; save it as UTF-8";
  return IsBinary(bytes) ? "this is binary data, not Weft text" : "";
}

// With no early exit, the loop runs in vectors.
bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

absl::Status CheckUtf8(const SourceText& source) {
  const std::string_view text = source.text;
  if (IsAscii(text)) return absl::OkStatus();
  for (size_t at = 0; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) < 0x80) continue;
    const size_t length = Utf8Length(text.substr(at));
    if (length == 0) {
      const bool is_last =
          text.size() - at < 4 && text.find('\n', at) == std::string_view::npos;
      return ErrorAt(
          source.start.Advanced(at), "invalid UTF-8 (byte 0x",
          absl::Hex(static_cast<unsigned char>(text[at])), "); ",
          is_last ? "is the file truncated?" : "save the file as UTF-8");
    }
    at += length - 1;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SourceText> DecodeSource(std::string_view bytes,
                                        std::string_view file_name) {
  if (const std::string_view problem = Diagnose(bytes); !problem.empty()) {
    return ErrorAt(Span::Named(file_name), problem);
  }
  if (bytes.starts_with(kByteOrderMark)) {
    bytes.remove_prefix(kByteOrderMark.size());
  }
  SourceText source;
  source.text =
      bytes.find('\r') == std::string_view::npos
          ? std::string(bytes)
          : absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
  source.start = Span::OfSource(file_name, source.text);
  if (absl::Status status = CheckUtf8(source); !status.ok()) return status;
  return source;
}

}  // namespace weft::text
