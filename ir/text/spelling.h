// What the printer and the parser must agree on: keywords, the precedence of
// operators, how names and strings are quoted, and how names are looked up.

#ifndef WEFT_IR_TEXT_SPELLING_H_
#define WEFT_IR_TEXT_SPELLING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nodes/graph_exprs.h"
#include "ir/nodes/types.h"
#include "runtime/dtype.h"
#include "runtime/numbers/operators.h"

namespace weft::text {

enum class Keyword : uint8_t {
  kNone,
  // Reserved.
  kAlloc,
  kAssert,
  kElse,
  kFalse,
  kFor,
  kFunc,
  kIf,
  kIn,
  kInf,
  kKernel,
  kLet,
  kMut,
  kNan,
  kReturn,
  kTrue,
  kWhile,
  // These yield to a variable of the same name.
  kBranch,
  kCfg,
  kConst,
  kDataflow,
  kDo,
  kExtern,
  kFree,
  kGoto,
  kImpure,
  kIs,
  kMatchCast,
  kNode,
  kOp,
  kOpaqueType,  // Any of kOpaqueNames.
  kOutput,
  kPrefetch,
  kRealize,
  kScalarType,  // Such as `f32` and `f32x8`.
  kShape,
  kTensor,
  kView,
  kWhere,
  kWith,
  // These mean something only when called.
  kBroadcast,
  kChecked,
  kOperator,  // The name of a UnaryOp or a BinaryOp.
  kRamp,
  kReduce,
  kSelect,
  kShuffle,
};

Keyword FindKeyword(std::string_view word);
constexpr bool IsReserved(Keyword keyword) {
  return keyword != Keyword::kNone && keyword <= Keyword::kWhile;
}
constexpr bool IsBuiltInCall(Keyword keyword) {
  return keyword >= Keyword::kBroadcast;
}

// In the order of `Opaque`, and of `ForKind`.
inline constexpr std::array<std::string_view, 5> kOpaqueNames = {
    "object", "string", "type", "handle", "label"};
inline constexpr std::array<std::string_view, 10> kForKindNames = {
    "serial",  "unrolled", "parallel", "vectorized", "group_x",
    "group_y", "group_z",  "item_x",   "item_y",     "item_z"};

// The enumerator that `names`, in the enumeration's order, spells `name`.
template <class Enum, size_t kCount>
std::optional<Enum> FindByName(
    const std::array<std::string_view, kCount>& names, std::string_view name) {
  for (size_t i = 0; i < kCount; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

struct ScalarTypeName {
  DType dtype;
  uint64_t lanes;  // Not checked against any limit.
};
std::optional<ScalarTypeName> ParseScalarTypeName(std::string_view word);

enum class Precedence : uint8_t {
  kBraced,  // `if`, a block or a function, which read badly as operands.
  kOr,
  kAnd,
  kEquality,
  kOrder,
  kSum,
  kProduct,
  kPrefix,
  kPostfix,
};

constexpr Precedence Tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}
// kPostfix for the operators that are written as calls.
constexpr Precedence PrecedenceOf(BinaryOp op) {
  if (op <= BinaryOp::kSub) return Precedence::kSum;
  return op <= BinaryOp::kMod ? Precedence::kProduct : Precedence::kPostfix;
}
constexpr Precedence PrecedenceOf(CompareOp op) {
  return op <= CompareOp::kNe ? Precedence::kEquality : Precedence::kOrder;
}

// The type of parameter `index`, out of `count`, of a combiner that states
// none, when the reduction's `init` has the type `running`.
const Type& CombinerParameterType(const Type& running, size_t index,
                                  size_t count);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table = {};
  for (char c = '0'; c <= 'z'; ++c) {
    table[c] = c >= 'a' || (c >= 'A' && c <= 'Z') || c == '_' || IsDigit(c);
  }
  return table;
}();
constexpr bool IsWordCharacter(char c) {
  return kWordCharacters[static_cast<unsigned char>(c)];
}
bool IsIdentifier(std::string_view name);

// The length of the character that `text` starts with, or 0 if that is not
// valid UTF-8.
size_t Utf8Length(std::string_view text);

// `bytes` between two `quote`s, escaped so that they are one line of UTF-8.
std::string Quoted(std::string_view bytes, char quote);
// `name` itself if it is an identifier, and otherwise in backticks.
std::string QuotedIfNeeded(std::string_view name);

// Programs that are too long for the cache were generated, and number their
// names. Those that differ only in a last number get hashes that are as close,
// so such a program moves through a `NameIndex` in order.
constexpr uint32_t HashOfName(std::string_view name) {
  uint32_t hash = 0;
  for (const char c : name) {
    // The base is odd, so that a long number shifts nothing out.
    hash = IsDigit(c) ? (hash * 11) + c : (hash ^ c) * 0x01000193;
  }
  return hash;
}

// Finds positions in a list of the caller's, which holds the keys. Entries come
// and go as on a stack, like the names in scope. Its buckets are chains, since
// runs of close hashes would pile up under open addressing.
class NameIndex {
 public:
  // The position with this hash that `matches`, or null. The caller may change
  // it. `Push` invalidates the pointer.
  template <class F>
  uint32_t* Find(uint32_t hash, F matches) {
    return const_cast<uint32_t*>(std::as_const(*this).Find(hash, matches));
  }
  template <class F>
  const uint32_t* Find(uint32_t hash, F matches) const {
    if (entries_.empty()) return nullptr;
    for (uint32_t at = heads_[BucketOf(hash)]; at != kEnd;) {
      const Entry& entry = entries_[at];
      if (entry.hash == hash && matches(entry.position)) return &entry.position;
      at = entry.next;
    }
    return nullptr;
  }

  // Adds a key that `Find` does not have.
  void Push(uint32_t hash, size_t position) {
    if (entries_.size() == heads_.size()) Grow();
    const uint32_t next =
        std::exchange(heads_[BucketOf(hash)], entries_.size());
    entries_.emplace_back() = {hash, static_cast<uint32_t>(position), next};
  }
  // Undoes the latest `Push`.
  void Pop() {
    heads_[BucketOf(entries_.back().hash)] = entries_.back().next;
    entries_.pop_back();
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;

  struct Entry {
    uint32_t hash;
    uint32_t position;
    uint32_t next;
  };

  size_t BucketOf(uint32_t hash) const { return hash & (heads_.size() - 1); }
  void Grow();

  std::vector<Entry> entries_;
  // For each bucket its latest entry. Their number is a power of two.
  std::vector<uint32_t> heads_;
};

// `tensor`, under the name that its constants have in text and in exported
// files. A name is a hint that goes with the elements, so a reshape keeps it.
Tensor WithName(const Tensor& tensor, std::string name);
// Empty if it has none.
std::string NameOf(const Constant& constant);

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_SPELLING_H_
