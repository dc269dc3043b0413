// What the printer and the parser must agree on: keywords, the precedence of
// operators, and how names and strings are quoted.

#ifndef WEFT_IR_TEXT_SPELLING_H_
#define WEFT_IR_TEXT_SPELLING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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
constexpr bool IsWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         IsDigit(c);
}
bool IsIdentifier(std::string_view name);

// The length of the character that `text` starts with, or 0 if that is not
// valid UTF-8.
size_t Utf8Length(std::string_view text);

// `bytes` between two `quote`s, escaped so that they are one line of UTF-8.
std::string Quoted(std::string_view bytes, char quote);
// `name` itself if it is an identifier, and otherwise in backticks.
std::string QuotedIfNeeded(std::string_view name);

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_SPELLING_H_
