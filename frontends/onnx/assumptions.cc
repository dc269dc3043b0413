#include "frontends/onnx/assumptions.h"

#include <xxhash.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/errors.h"
#include "ops/formula/builder.h"

namespace weft::onnx_import {

bool Assumptions::Decide(const Expr& condition, std::string_view place,
                         std::string_view claim, bool is_rare) {
  const std::string text = absl::StrCat(place, claim);
  const std::string id = absl::StrCat(
      absl::Hex(XXH32(text.data(), text.size(), 0), absl::kZeroPad8));
  if (const std::optional<int64_t> known = AsInt(Simplify(condition))) {
    if (*known != 0) outcomes_.try_emplace(id, true);
    return *known != 0;
  }
  std::optional<bool> holds = is_rare ? std::optional(false) : guess_;
  if (const auto found = given_.find(id); found != given_.end())
    holds = found->second;
  if (!holds) {
    UnsupportedBeforeCall("a rank that depends on whether ", claim,
                          ", which --dim, --shape or ", kAssumeFlag, id,
                          "=true|false can settle");
  }
  if (*holds) outcomes_.try_emplace(id, true);
  const Expr assumed = *holds ? condition : Not(condition);
  UnsupportedUnless(
      assumed,
      absl::StrCat("a call where it is ", *holds ? "false" : "true", " that ",
                   claim, "; compile with --dim, --shape or ", kAssumeFlag, id,
                   *holds ? "=false" : "=true"));
  formula::Builder::Current().Assume(assumed);
  return *holds;
}

}  // namespace weft::onnx_import
