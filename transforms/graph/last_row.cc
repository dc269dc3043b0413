#include "transforms/graph/last_row.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/open_entry.h"
#include "transforms/rewrite/greedy.h"

namespace weft {
namespace {

// A bias, a cast and a soft cap.
constexpr int kMostOpsAfterProduct = 6;

struct Position {
  size_t axis;
  Expr index;
};

Expr SliceAt(const Expr& x, const Position& position) {
  std::vector<Expr> dims(DimsOf(x).begin(), DimsOf(x).end());
  std::vector<Expr> starts(dims.size(), Index(0));
  const Shape steps(std::vector<Expr>(dims.size(), Index(1)));
  dims[position.axis] = Index(1);
  starts[position.axis] = position.index;
  return CallOp("crop", {x, Shape(starts), steps, Shape(dims)});
}

// An element of a call, in which a load of `operands[i]` stands for a read of
// operand i.
struct Element {
  explicit Element(const Call& call) {
    for (const Expr& arg : call.args())
      operands.emplace_back("operand", arg.type());
    for (const Expr& dim : DimsOf(call))
      indices.push_back(AsInt(dim) == 1 ? Expr(Index(0)) : IndexVar("i"));
    value = call.op()->element(
        OpCall(call), indices,
        [&](size_t arg, List<Expr> at) { return Load(operands[arg], at); });
  }

  std::vector<Var> operands;
  std::vector<Expr> indices;
  Expr value;
};

bool HasElementRule(const Call* call) {
  return call != nullptr && call->op() != nullptr && call->op()->element;
}

// The one position that `call` takes of its first operand, if that is all that
// it does.
std::optional<Position> PositionTakenBy(const Call& call) {
  if (!HasElementRule(&call) || call.op()->pattern != OpPattern::kInjective ||
      call.args().empty() || !call.args()[0].type().Is<TensorType>() ||
      DimsOf(call.args()[0]).size() != DimsOf(call).size() ||
      !PreconditionsOf(OpCall(call)).empty())
    return std::nullopt;
  const Element element(call);
  const auto* load = element.value.TryAs<Load>();
  if (load == nullptr || load->buffer() != element.operands[0])
    return std::nullopt;
  std::optional<Position> position;
  for (size_t axis = 0; axis < element.indices.size(); ++axis) {
    const Expr& index = load->indices()[axis];
    if (!IsDimension(index)) return std::nullopt;
    if (SameDimension(index, element.indices[axis]) &&
        SameDimension(DimsOf(call)[axis], DimsOf(load->buffer())[axis]))
      continue;
    const auto moves = [&](const Expr& each) {
      return each.Is<Var>() && Uses(index, each.As<Var>());
    };
    if (position || element.indices[axis].Is<Var>() ||
        std::ranges::any_of(element.indices, moves))
      return std::nullopt;
    position = {axis, CanonicalDimension(index)};
  }
  return position;
}

using Variables = absl::flat_hash_set<Expr>;

// The call that gives only that position of `value`. Null unless it reaches a
// product. What a closure captures stays whole, since a loop may take each
// position in turn.
Expr Narrowed(const Expr& value, const Position& position, int ops_left,
              const Variables& captured, Rewriter& rewriter) {
  const auto* call = rewriter.ValueOf(value).TryAs<Call>();
  if (ops_left == 0 || captured.contains(value) || !HasElementRule(call) ||
      call->op()->takes_subscripts || !rewriter.HasOneUse(value))
    return {};
  const bool is_product =
      call->op()->pattern == OpPattern::kReduction && !call->op()->reads_once;
  if (!is_product && call->op()->pattern != OpPattern::kElementwise) return {};
  const Element element(*call);
  const auto* row = element.indices[position.axis].TryAs<Var>();
  if (row == nullptr) return {};

  // The row must serve only as a whole subscript, and always of one axis of an
  // operand.
  std::vector<std::optional<size_t>> axes(call->args().size());
  std::vector<int> reads(axes.size());
  const bool is_tangled = !Walk(element.value, [&](const Expr& part) {
    const auto* load = part.TryAs<Load>();
    if (load == nullptr)
      return part == *row ? WalkStep::kStop : WalkStep::kContinue;
    const size_t arg = std::ranges::find(element.operands, load->buffer()) -
                       element.operands.begin();
    if (arg == axes.size() || reads[arg]++ > 0) return WalkStep::kStop;
    for (size_t axis = 0; axis < load->indices().size(); ++axis) {
      if (!Uses(load->indices()[axis], *row)) continue;
      if (load->indices()[axis] != *row || axes[arg]) return WalkStep::kStop;
      axes[arg] = axis;
    }
    return WalkStep::kSkip;
  });
  if (is_tangled) return {};

  std::vector<Expr> args(call->args().begin(), call->args().end());
  bool reaches_product = is_product;
  for (size_t arg = 0; arg < args.size(); ++arg) {
    if (!axes[arg]) continue;
    if (is_product && rewriter.IsConstant(args[arg])) return {};
    const Position own = {*axes[arg], position.index};
    const Expr deeper =
        is_product ? Expr()
                   : Narrowed(args[arg], own, ops_left - 1, captured, rewriter);
    reaches_product |= !!deeper;
    args[arg] = deeper ? deeper : SliceAt(args[arg], own);
  }
  const absl::StatusOr<Call> narrowed =
      MakeOpCall(call->op()->name, args, call->attributes().all());
  return reaches_product && narrowed.ok() &&
                 StructuralEqual(narrowed->type(),
                                 SliceAt(value, position).type())
             ? *narrowed
             : Call();
}

Expr HoistSlice(const Call& call, const Variables& captured,
                Rewriter& rewriter) {
  const std::optional<Position> position = PositionTakenBy(call);
  // A slice that is out of range must not start to fail where its result is
  // empty.
  if (!position || AsInt(DimsOf(call).back()).value_or(0) == 0) return {};
  return Narrowed(call.args()[0], *position, kMostOpsAfterProduct, captured,
                  rewriter);
}

}  // namespace

absl::StatusOr<Function> KeepLastRow(Function function,
                                     std::string_view output) {
  WEFT_ASSIGN_OR_RETURN(OpenEntry entry, OpenEntry::Of(std::move(function)));
  WEFT_ASSIGN_OR_RETURN(const size_t position, entry.FindOutput(output));
  Expr& value = entry.outputs[position].value;
  const List<Expr> dims = DimsOf(value);
  if (dims.size() < 2 || AsInt(dims[dims.size() - 2]) == 0)
    return absl::InvalidArgumentError(absl::StrCat("the output `", output,
                                                   "` is ", Print(value.type()),
                                                   ", which has no rows"));
  value = SliceAt(
      value, {dims.size() - 2, CanonicalDimension(dims[dims.size() - 2] - 1)});
  return entry.Close();
}

absl::StatusOr<Function> HoistSlices(Function function,
                                     const PassContext& context) {
  Variables captured;
  bool has_any = false;
  Walk<Sharing::kDag>(function.body(), [&](const Expr& expr) {
    has_any = has_any || (expr.Is<Call>() && PositionTakenBy(expr.As<Call>()));
    if (!expr.Is<Function>()) return;
    for (const Var& var : FreeVariables(expr)) captured.insert(var);
  });
  if (!has_any) return function;
  const GreedyRewrite rewrite(
      {MakePattern("hoist-slice", [&](const Call& call, Rewriter& rewriter) {
        return HoistSlice(call, captured, rewriter);
      })});
  return rewrite(std::move(function), context);
}

}  // namespace weft
