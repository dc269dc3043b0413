#include "ir/text/spelling.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "absl/strings/str_cat.h"

namespace weft::text {
namespace {

// Every word of a text is looked up, and most are no keyword. The table is so
// sparse that nearly all of those meet an empty cell at once.
class KeywordTable {
 public:
  KeywordTable();

  // `word` has two characters or more.
  Keyword Find(std::string_view word) const {
    return entries_[cells_[CellOf(word)]].second;
  }

 private:
  using Entry = std::pair<std::string_view, Keyword>;

  // The cell that has `word`, or else the empty one where it belongs.
  size_t CellOf(std::string_view word) const {
    size_t cell =
        (word[0] * 131) + (word[1] * 521) + (word.back() * 17) + word.size();
    for (;; ++cell) {
      cell %= cells_.size();
      if (cells_[cell] == 0 || entries_[cells_[cell]].first == word)
        return cell;
    }
  }

  // Positions in `entries_`, whose first stands for any other word.
  std::array<uint8_t, 4096> cells_ = {};
  std::vector<Entry> entries_;
};

KeywordTable::KeywordTable() {
  using enum Keyword;
  // clang-format off
  entries_ = {{"", kNone},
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
  const auto add_all = [&](const auto& names, Keyword keyword) {
    for (const std::string_view name : names)
      entries_.emplace_back(name, keyword);
  };
  add_all(kOpaqueNames, kOpaqueType);
  add_all(kUnaryOpNames, kOperator);
  add_all(kBinaryOpNames, kOperator);
  for (int dtype = 0; dtype < kNumDTypes; ++dtype) {
    entries_.emplace_back(DTypeName(static_cast<DType>(dtype)), kScalarType);
  }
  WEFT_CHECK(entries_.size() <= UINT8_MAX);
  for (size_t i = 1; i < entries_.size(); ++i) {
    cells_[CellOf(entries_[i].first)] = i;
  }
}

// Whether `word` ends as `f32x8` does.
bool EndsWithLanes(std::string_view word) {
  const auto last = std::find_if_not(word.rbegin(), word.rend(), IsDigit);
  return last != word.rbegin() && last != word.rend() && *last == 'x';
}

}  // namespace

Keyword FindKeyword(std::string_view word) {
  if (word.size() < 2) return Keyword::kNone;
  static const auto* const table = new KeywordTable;
  const Keyword keyword = table->Find(word);
  // Every dtype starts with one of these letters.
  const bool may_be_vector =
      word[0] == 'f' || word[0] == 'i' || word[0] == 'u' || word[0] == 'b';
  return may_be_vector && EndsWithLanes(word) && ParseScalarTypeName(word)
             ? Keyword::kScalarType
             : keyword;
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

void NameIndex::Grow() {
  heads_.assign(std::max<size_t>(4 * heads_.size(), 32), kEnd);
  entries_.reserve(heads_.size());
  for (size_t at = 0; at < entries_.size(); ++at) {
    entries_[at].next = std::exchange(heads_[BucketOf(entries_[at].hash)], at);
  }
}

}  // namespace weft::text
