#include "frontends/onnx/export/elements.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontends/onnx/export/operators.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/text/printer.h"
#include "ir/walk.h"

namespace weft::onnx_export {
namespace {

Ints Count(size_t count, int64_t first) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class ElementWriter {
 public:
  ElementWriter(Builder& builder, ValueOfExpr outer)
      : builder_(builder), outer_(outer) {}

  // Adds an axis in front of those that there are, and gives its extent.
  Value PushAxis(const Var& var, const Expr& begin, const Expr& end) {
    if (Varies(begin) || Varies(end))
      CannotExport("a `reduce` whose bounds differ between elements");
    const Value first = Write(begin);
    const Value range = Emit("Range", {first, Write(end), first.Like(1)});
    values_[var] = Unsqueeze(range, Count(axes_.size(), 1));
    axes_.push_back({var, AsInt(begin) == 0 ? end : Expr()});
    return EmitAs(DType::kI64, "Size", {range});
  }

  Value Write(const Expr& expr) {
    return WithStack([&] { return WriteOnThisStack(expr); });
  }

 private:
  struct GridAxis {
    Var var;
    Expr extent;  // Null unless the axis starts at 0.
  };

  // Whether it uses a variable of the element, other than `ignored`.
  bool Varies(const Expr& expr, const Var& ignored = Var()) const {
    return Any(expr, [&](const Var& var) {
      return var != ignored && values_.contains(var);
    });
  }

  Value WriteOnThisStack(const Expr& expr) {
    if (const auto* var = expr.TryAs<Var>()) {
      const auto found = values_.find(*var);
      return found != values_.end() ? found->second : outer_(expr);
    }
    if (const auto* load = expr.TryAs<Load>()) return WriteLoad(*load);
    if (const auto* reduce = expr.TryAs<Reduce>()) return WriteReduce(*reduce);
    if (const auto* block = expr.TryAs<Block>()) {
      for (const Stmt& stmt : StatementsOf(block->body())) {
        const Value value = Write(stmt.As<Let>().value());
        values_[stmt.As<Let>().var()] = value;
      }
      return Write(block->result());
    }
    if (const auto* choice = expr.TryAs<Conditional>()) {
      const Value holds = Write(choice->condition());
      const Value if_true = WriteWhere(holds, choice->if_true());
      return Where(holds, if_true, WriteWhere(~holds, choice->if_false()));
    }
    if (const auto* logical = expr.TryAs<Logical>()) {
      const Value first = Write(logical->lhs());
      return logical->op() == LogicalOp::kAnd
                 ? first & WriteWhere(first, logical->rhs())
                 : first | WriteWhere(~first, logical->rhs());
    }
    if (const auto* checked = expr.TryAs<Checked>();
        checked != nullptr && !checked->predicate()) {
      const Value index = Write(checked->index());
      const Value fits = (index >= 0) & (index < Write(checked->extent()));
      return index + builder_.ZeroOrFail(mask_ ? fits | ~mask_ : fits,
                                         "a subscript is out of range");
    }
    if (const auto* call = expr.TryAs<Call>())
      CannotExport("an element that calls ", Print(call->callee()));
    return WriteOperator(builder_, expr,
                         [&](const Expr& operand) { return Write(operand); });
  }

  // `expr` is computed everywhere, but can fail only where `holds`.
  Value WriteWhere(const Value& holds, const Expr& expr) {
    const Value outer = std::exchange(mask_, mask_ ? mask_ & holds : holds);
    const Value value = Write(expr);
    mask_ = outer;
    return value;
  }

  Value WriteLoad(const Load& load) {
    if (load.predicate()) CannotExport("a load with a predicate");
    Value x = outer_(load.buffer());
    if (const Value picked = LoadAxisByAxis(x, load)) return picked;

    const List<Expr> dims = DimsOf(load.buffer());
    Value position;
    Value fits;
    for (size_t d = 0; d < dims.size(); ++d) {
      const Value index = Write(load.indices()[d]);
      const Value extent = Write(dims[d]);
      const Value inside = (index >= 0) & (index < extent);
      position = position ? (position * extent) + index : index;
      fits = fits ? fits & inside : inside;
    }
    position = Where(fits, position, position.Like(INFINITY));
    x = Flatten(x);
    if (!mask_) return Gather(x, position);
    // Where the mask is off it reads the first element, so there must be one.
    if (AsInt(Product(dims)).value_or(0) == 0)
      x = Emit("Concat", {x, Flatten(x.Like(0))}, {{"axis", 0}});
    return Gather(x, Where(mask_, position, position.Like(0)));
  }

  // Null unless each subscript depends only on the axis that it lines up with.
  Value LoadAxisByAxis(Value x, const Load& load) {
    const List<Expr> dims = DimsOf(load.buffer());
    if (dims.size() > axes_.size()) return {};
    for (int64_t d = 0; d < std::ssize(dims); ++d) {
      const Expr& index = load.indices()[d];
      const GridAxis& axis = axes_[dims.size() - 1 - d];
      if ((index == axis.var && SameDimension(dims[d], axis.extent)) ||
          (AsInt(index) == 0 && AsInt(dims[d]) == 1))
        continue;
      if (mask_ || Varies(index, axis.var)) return {};
      x = Gather(x, FromStart(Flatten(Write(index))), d);
    }
    return x;
  }

  Value WriteReduce(const Reduce& reduce) {
    const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
    if (op != BinaryOp::kAdd && op != BinaryOp::kMul && op != BinaryOp::kMin &&
        op != BinaryOp::kMax)
      CannotExport("a `reduce` with a combiner of its own");
    const Value init = Write(reduce.init());
    const size_t outer_rank = axes_.size();
    Values extents(outer_rank, builder_.Integer(1));
    for (const Axis& axis : reduce.axes())
      extents.insert(extents.begin(),
                     PushAxis(axis.var(), axis.begin(), axis.end()));
    Value terms;
    if (reduce.condition()) {
      const Value holds = Write(reduce.condition());
      terms = Where(holds, WriteWhere(holds, reduce.source()),
                    IdentityOf(*op, init));
    } else {
      terms = Write(reduce.source());
    }
    axes_.resize(outer_rank);
    const Ints own = Count(reduce.axes().size(), 0);
    const Value folded =
        FoldAxes(*op, Expand(terms, Stack(builder_, extents)), own);
    return Apply(*op, init, Emit("Squeeze", {folded, builder_.Integers(own)}));
  }

  Builder& builder_;
  ValueOfExpr outer_;
  // The last axis comes first, since broadcasting lines up the last axes.
  std::vector<GridAxis> axes_;
  absl::flat_hash_map<Var, Value> values_;
  // Where the expression at hand is evaluated. Null stands for everywhere.
  Value mask_;
};

}  // namespace

Value WriteOperator(Builder& builder, const Expr& expr, ValueOfExpr operand) {
  if (const auto* number = expr.TryAs<IntConst>())
    return builder.Number(expr.dtype(), Scalar{.i = number->value()});
  if (const auto* number = expr.TryAs<FloatConst>())
    return builder.Number(expr.dtype(), Scalar{.f = number->value()});
  if (!expr.Is<Unary>() && !expr.Is<Binary>() && !expr.Is<Compare>() &&
      !expr.Is<Cast>() && !expr.Is<Select>())
    CannotExport("an expression of the kind ", expr.info().name);
  Values x;
  for (const Node& child : expr.children())
    x.push_back(operand(child.As<Expr>()));
  if (expr.Is<Unary>()) return Apply(expr.As<Unary>().op(), x[0]);
  if (expr.Is<Binary>()) return Apply(expr.As<Binary>().op(), x[0], x[1]);
  if (expr.Is<Compare>()) return Apply(expr.As<Compare>().op(), x[0], x[1]);
  return expr.Is<Cast>() ? CastTo(expr.dtype(), x[0]) : Where(x[0], x[1], x[2]);
}

Value WriteElements(Builder& builder, List<Expr> dims, ElementAt element,
                    ValueOfExpr outer) {
  ElementWriter writer(builder, outer);
  std::vector<Expr> indices(dims.size());
  Values extents(dims.size());
  for (size_t d = dims.size(); d-- > 0;) {
    indices[d] = IndexVar("i");
    writer.PushAxis(indices[d].As<Var>(), Index(0), dims[d]);
    extents[d] = outer(dims[d]);
  }
  return Expand(writer.Write(element(indices)), Stack(builder, extents));
}

}  // namespace weft::onnx_export
