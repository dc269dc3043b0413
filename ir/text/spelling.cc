#include "ir/text/spelling.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace weft::text {
namespace {

using KeywordTable = absl::flat_hash_map<std::string_view, Keyword>;

KeywordTable MakeKeywordTable() {
  using enum Keyword;
  // clang-format off
  KeywordTable table = {
      {"alloc", kAlloc}, {"assert", kAssert}, {"branch", kBranch},
      {"broadcast", kBroadcast}, {"cfg", kCfg}, {"checked", kChecked},
      {"const", kConst}, {"dataflow", kDataflow}, {"do", kDo}, {"else", kElse},
      {"extern", kExtern}, {"false", kFalse}, {"for", kFor}, {"free", kFree},
      {"func", kFunc}, {"goto", kGoto}, {"if", kIf}, {"impure", kImpure},
      {"in", kIn}, {"inf", kInf}, {"is", kIs}, {"kernel", kKernel},
      {"let", kLet}, {"match_cast", kMatchCast}, {"mut", kMut}, {"nan", kNan},
      {"node", kNode}, {"op", kOp}, {"output", kOutput},
      {"prefetch", kPrefetch}, {"ramp", kRamp}, {"realize", kRealize},
      {"reduce", kReduce}, {"return", kReturn}, {"select", kSelect},
      {"shape", kShape}, {"shuffle", kShuffle}, {"tensor", kTensor},
      {"true", kTrue}, {"view", kView}, {"where", kWhere}, {"while", kWhile},
      {"with", kWith}};
  // clang-format on
  for (const std::string_view name : kOpaqueNames) table[name] = kOpaqueType;
  for (const std::string_view name : kUnaryOpNames) table[name] = kOperator;
  for (const std::string_view name : kBinaryOpNames) table[name] = kOperator;
  for (int dtype = 0; dtype < kNumDTypes; ++dtype) {
    table[DTypeName(static_cast<DType>(dtype))] = kScalarType;
  }
  return table;
}

}  // namespace

Keyword FindKeyword(std::string_view word) {
  if (word.size() < 2) return Keyword::kNone;
  static const auto* const table = new KeywordTable(MakeKeywordTable());
  if (const auto entry = table->find(word); entry != table->end()) {
    return entry->second;
  }
  const bool may_be_vector =
      IsDigit(word.back()) && word.find('x', 2) != std::string_view::npos;
  return may_be_vector && ParseScalarTypeName(word) ? Keyword::kScalarType
                                                    : Keyword::kNone;
}

std::optional<ScalarTypeName> ParseScalarTypeName(std::string_view word) {
  if (const std::optional<DType> dtype = ParseDType(word)) return {{*dtype, 1}};
  const size_t x = word.rfind('x');
  if (x == std::string_view::npos || x + 1 == word.size()) return std::nullopt;
  const std::optional<DType> dtype = ParseDType(word.substr(0, x));
  const char* const end = word.data() + word.size();
  uint64_t lanes = std::numeric_limits<uint64_t>::max();  // Kept on overflow.
  if (!dtype || std::from_chars(&word[x + 1], end, lanes).ptr != end) {
    return std::nullopt;
  }
  return {{*dtype, lanes}};
}

const Type& CombinerParameterType(const Type& running, size_t index,
                                  size_t count) {
  const size_t values = running.children().size();
  return running.Is<TupleType>() && count > 2 && count == 2 * values
             ? running.As<TupleType>().items()[index % values]
             : running;
}

bool IsIdentifier(std::string_view name) {
  return !name.empty() && !IsDigit(name[0]) &&
         std::ranges::all_of(name, IsWordCharacter);
}

size_t Utf8Length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = (code << 6) | (byte & 0x3F);
  }
  constexpr std::array<uint32_t, 3> kLeastCode = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeastCode[length - 2] || code > 0x10FFFF || is_surrogate
             ? 0
             : length;
}

std::string Quoted(std::string_view bytes, char quote) {
  std::string text(1, quote);
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    const size_t length = Utf8Length(bytes);
    if (byte == quote || byte == '\\') {
      text += {'\\', bytes[0]};
    } else if (byte == '\n') {
      text += "\\n";
    } else if (byte == '\t') {
      text += "\\t";
    } else if (length == 0 || byte < ' ' || byte == 0x7F) {
      absl::StrAppend(&text, "\\x", absl::Hex(byte, absl::kZeroPad2));
    } else {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  text += quote;
  return text;
}

std::string QuotedIfNeeded(std::string_view name) {
  return IsIdentifier(name) ? std::string(name) : Quoted(name, '`');
}

}  // namespace weft::text
