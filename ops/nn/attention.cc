// Scaled dot-product attention. Its attributes can say exactly what each
// exporter writes, rounding included, so that `recognize-ops` changes no
// result. docs/ops.md describes them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/algebra/polynomial.h"
#include "ops/formula.h"

namespace weft::formula {
namespace {

constexpr size_t kFirstModifier = 3;

// Where several heads of the queries share one of the keys or the values, the
// axis of the heads is split into [groups, heads in a group]. Keys and values
// then broadcast, so they are never copied, and the scores keep one shape from
// the first product to the second.
class HeadGroups {
 public:
  HeadGroups(const Array& queries, const Array& keys, const Array& values)
      : heads_(HeadsOf(queries)) {
    for (const Dim& groups : {HeadsOf(values), HeadsOf(keys)}) {
      if (AsInt(heads_) != 1 && AsInt(groups) != 1 &&
          !SameDimension(groups, heads_))
        groups_ = groups;
    }
    if (!groups_) return;
    Require(And(Eq(FloorMod(heads_, groups_), 0),
                Or(Gt(groups_, 0), Eq(heads_, 0))),
            "the heads of the keys do not divide those of the queries");
  }

  // For a tensor that has either one head, or one for each of the queries'.
  Array Split(const Array& x) const {
    if (!groups_ || x.rank() < 3) return x;
    if (AsInt(x.dim(-3)) == 1) return x.Unsqueeze(-3);
    return x.Reshape(formula::Join(
        {x.dims(0, -3), {groups_, FloorDiv(heads_, groups_)}, x.dims(-2)}));
  }

  Array SplitShared(const Array& x) const {
    return groups_ && x.rank() >= 3 && !SameDimension(x.dim(-3), heads_)
               ? x.Unsqueeze(-3)
               : Split(x);
  }

  Array Join(const Array& x) const {
    return groups_
               ? x.Reshape(formula::Join({x.dims(0, -4), {heads_}, x.dims(-2)}))
               : x;
  }

 private:
  static Dim HeadsOf(const Array& x) {
    return x.rank() < 3 ? Dim(1) : x.dim(-3);
  }

  Dim heads_;
  Dim groups_;  // Null if the heads need no splitting.
};

// The scores on their way to the softmax, and which of them are not masked.
class Scores {
 public:
  Scores(const Array& values, const HeadGroups& groups)
      : values_(values), groups_(groups) {}

  const Array& values() const { return values_; }

  void Modify(std::string_view role, const Array& operand, double fill) {
    if (role == "mask") return Keep(operand, fill);
    const Array other = groups_.Split(operand.OfFloats()).Cast(values_.dtype());
    if (role == "bias") {
      values_ = values_ + other;
      biases_.push_back(operand);
    } else if (role == "factor") {
      values_ = values_ * other;
    } else if (role == "divisor") {
      values_ = values_ / other;
    } else {
      // A floor opens whatever was masked before it.
      values_ = Maximum(values_, other);
      masks_.clear();
      biases_.clear();
    }
  }

  void Keep(const Array& mask, double fill = -INFINITY) {
    values_ = Where(groups_.Split(mask), values_, fill);
    if (fill == -INFINITY) masks_.push_back(mask);
  }

  // The softmax of a row that is wholly masked is NaN. This makes such rows 0.
  Array WithMaskedRowsZero(const Array& rows) const {
    Array open;
    for (const Array& mask : masks_) open = open ? open & mask : mask;
    // Finite biases may add up to -inf.
    Array total;
    for (const Array& bias : biases_)
      total = total ? total + bias.Cast(values_.dtype())
                    : bias.Cast(values_.dtype());
    if (total) {
      const Array finite = NotEqual(total, -INFINITY);
      open = open ? open & finite : finite;
    }
    if (!open) return rows;
    return Where(
        open.rank() > 0 ? groups_.Split(open.Reduce("max", {-1})) : open, rows,
        0);
  }

 private:
  Array values_;
  const HeadGroups& groups_;
  // These have their heads unsplit, since a reshape with two users is a copy.
  Arrays masks_;
  Arrays biases_;
};

Array Scaled(const Array& x, double factor) {
  return factor == 1 ? x : x * factor;
}

std::vector<std::string> RolesOf(const Arguments& call) {
  std::vector<std::string> roles;
  if (call.Find("roles")) {
    roles = absl::StrSplit(call.Text("roles"), absl::ByAnyChar(", "),
                           absl::SkipEmpty());
  } else {
    for (const Expr& operand : call.args().subspan(kFirstModifier))
      roles.emplace_back(operand.dtype() == DType::kBool ? "mask" : "bias");
  }
  if (kFirstModifier + roles.size() != call.args().size())
    Fail("`roles` must name one role for each operand after the values");
  constexpr auto kRoles = std::to_array<std::string_view>(
      {"bias", "mask", "factor", "divisor", "floor", "offset"});
  for (const std::string& role : roles) {
    if (std::ranges::count(kRoles, role) == 0)
      Fail("there is no role `", role, "`; there are ",
           absl::StrJoin(kRoles, ", "));
  }
  return roles;
}

// How many keys a query sees to one side, or nothing if there is no bound.
std::optional<int64_t> WindowOf(const Arguments& call, std::string_view side) {
  if (!call.Find(side)) return std::nullopt;
  if (call.Int(side) < 0)
    Fail(side, " must not be negative, but is ", call.Int(side));
  return std::min(call.Int(side), kMaxTensorBytes);
}

// `offset` is the position of the first query among the keys, or null for 0.
void MaskByPosition(const Arguments& call, const Array& offset,
                    Scores& scores) {
  const std::optional<int64_t> left = WindowOf(call, "left_window");
  std::optional<int64_t> right = WindowOf(call, "right_window");
  if (call.Flag("causal")) right = 0;
  if (!left && !right) return;
  const Array keys = Array::Iota(scores.values().dim(-1));
  Array queries = Array::Iota(scores.values().dim(-2)).Unsqueeze(1);
  if (offset) queries = queries + offset;
  if (left) scores.Keep(keys >= queries - Index(*left));
  if (right) scores.Keep(keys <= queries + Index(*right));
}

// Each axis of the batch is that of the first operand in which it is not 1.
Dims BatchOf(const Arguments& call) {
  Dims batch;
  for (size_t arg = 0; arg < call.args().size(); ++arg) {
    const Dims own = call[arg].dims(0, -2);
    if (own.size() > batch.size())
      batch.insert(batch.begin(), own.size() - batch.size(), 1);
    for (size_t d = 0; d < own.size(); ++d) {
      Dim& dim = batch[batch.size() - own.size() + d];
      if (AsInt(dim) == 1) dim = own[d];
    }
  }
  return batch;
}

Array Attention(const Arguments& call) {
  for (size_t arg = 0; arg < kFirstModifier; ++arg) {
    if (call[arg].OfFloats().rank() < 2)
      Fail("the ", call.op().operands[arg].name,
           " need an axis of tokens and one of features");
  }
  const DType dtype = call[0].Widened().dtype();
  const HeadGroups groups(call[0], call[1], call[2]);
  const auto finished = [&](const Array& x, const Dim& columns) {
    return groups.Join(x)
        .Cast(call.dtype(0))
        .OfShape(Join({BatchOf(call), {call[0].dim(-2), columns}}));
  };
  const std::string_view stage = call.Choice(
      "stage", {"output", "product", "capped", "masked", "weights"});
  const std::vector<std::string> roles = RolesOf(call);
  const Dim key_count = call[1].dim(-2);

  const Array queries =
      groups.Split(Scaled(call[0].Cast(dtype), call.Float("query_scale")));
  const Array keys =
      Scaled(groups.SplitShared(call[1].Cast(dtype)).MoveAxis(-1, -2),
             call.Float("key_scale"));
  Array product = Matmul(queries, keys);
  product = call.Find("scale")
                ? Scaled(product, call.Float("scale"))
                : product * Array::Of(queries.dim(-1), DType::kF64)
                                .Map("sqrt")
                                .Map("reciprocal")
                                .Cast(dtype);
  if (stage == "product") return finished(product, key_count);

  const double cap = call.Float("softcap");
  Scores scores(cap != 0 ? (product / cap).Map("tanh") * cap : product, groups);
  if (stage == "capped") return finished(scores.values(), key_count);

  Array offset;
  for (size_t i = 0; i < roles.size(); ++i) {
    const Array operand = call[kFirstModifier + i];
    if (roles[i] == "offset") {
      offset = operand;
    } else {
      scores.Modify(roles[i], operand, call.Float("fill"));
    }
  }
  MaskByPosition(call, offset, scores);
  if (stage == "masked") return finished(scores.values(), key_count);

  Array rows = scores.values().Map("softmax");
  if (call.Flag("zero_nan_weights"))
    rows = Where(NotEqual(rows, rows), 0, rows);
  if (stage == "output")
    rows = Matmul(rows, groups.SplitShared(call[2].Cast(dtype)));
  // A causal mask alone always leaves the first key.
  if (call.Flag("zero_masked_rows") &&
      (!roles.empty() || call.Find("left_window")))
    rows = scores.WithMaskedRowsZero(rows);
  return finished(rows, stage == "output" ? call[2].dim(-1) : key_count);
}

using enum AttributeKind;

const bool kRegistered = RegisterOps({
    Composite({.name = "attention",
               .summary = "softmax(queries * keys' * scale, masked) * values, "
                          "for [..., heads, tokens, width]. "
                          "Heads may share keys and values.",
               .operands = {{"queries"},
                            {"keys"},
                            {"values"},
                            {"mask", OperandKind::kTensor, Arity::kMaybe},
                            {"more_masks", OperandKind::kTensor, Arity::kMany}},
               .attributes =
                   {{.name = "scale", .kind = kFloat, .optional = true},
                    {"causal", kBool, Bool(false)},
                    {.name = "left_window", .kind = kInt, .optional = true},
                    {.name = "right_window", .kind = kInt, .optional = true},
                    {"softcap", kFloat, Real(0)},
                    {"query_scale", kFloat, Real(1)},
                    {"key_scale", kFloat, Real(1)},
                    {.name = "roles", .kind = kString, .optional = true},
                    {"fill", kFloat, Real(-INFINITY)},
                    {"zero_masked_rows", kBool, Bool(true)},
                    {"zero_nan_weights", kBool, Bool(false)},
                    {"stage", kString, String("output")}}},
              Attention),
});

}  // namespace
}  // namespace weft::formula
