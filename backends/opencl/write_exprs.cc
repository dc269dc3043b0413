// Expressions. What is lazy or can fail becomes statements ahead of the text.

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/integer_vectors.h"
#include "backends/opencl/operators.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft::opencl {
namespace {

constexpr int64_t kMaxNodes = 500'000;
// A longer expression gets a variable, which also bounds its nesting.
constexpr size_t kMaxTextLength = 120;

// Fused, `x * x - y * y` could be negative where x equals y. An addition may be
// such a subtraction in disguise.
bool MayCancel(const Binary& binary) {
  const Expr& x = binary.lhs();
  const Expr& y = binary.rhs();
  return binary.op() == BinaryOp::kSub ||
         (binary.op() == BinaryOp::kAdd &&
          (x.Is<Unary>() || y.Is<Unary>() || (x.Is<Mul>() && y.Is<Mul>())));
}

int WidthOf(const Type& type) {
  return HasNativeVectors(type.dtype()) ? NativeWidth(type.lanes()) : 1;
}

}  // namespace

int NativeWidth(int lanes) {
  return 1 << std::min(std::countr_zero(static_cast<unsigned>(lanes)), 4);
}

Text LaneOf(const Text& vector, int lane) {
  return {absl::StrCat(vector.In(Text::kCall), ".s", absl::Hex(lane)),
          Text::kCall};
}

std::vector<PartType> PartTypesOf(const Type& type) {
  std::vector<PartType> parts;
  Walk(type, [&](const ScalarType& scalar) {
    parts.insert(parts.end(), scalar.lanes() / WidthOf(scalar),
                 {scalar.dtype(), WidthOf(scalar)});
  });
  return parts;
}

Parts FunctionWriter::Value(const Expr& expr) {
  if (expr.Is<Var>()) {
    if (!values_.contains(expr) && slots_.contains(expr))
      BindScalarSlot(expr.As<Var>());
    if (!values_.contains(expr))
      source_.Refuse("a kernel on the OpenCL target cannot hold a handle");
    return values_.at(expr);
  }
  nodes_ += 1 + (expr.type().Is<ScalarType>() ? expr.lanes() / 16 : 0);
  if (nodes_ > kMaxNodes)
    source_.Refuse(
        absl::StrCat("the kernel is too large to compile: the limit is ",
                     kMaxNodes, " operations"));
  const Span outer = source_.span();
  if (expr.span().known()) source_.set_span(expr.span());
  Parts parts = WithStack([&] {
    return Dispatch(expr, [&](const std::derived_from<Expr> auto& each) {
      return Compute(each);
    });
  });
  source_.set_span(outer);
  // A product stays beside its sum, so that the two can fuse.
  const size_t limit = expr.Is<Mul>() ? 3 * kMaxTextLength : kMaxTextLength;
  const bool is_long = std::ranges::any_of(
      parts, [&](const Text& part) { return part.code.size() > limit; });
  return is_long || (has_calls_ && expr.Is<Load>())
             ? Named(expr.type(), std::move(parts))
             : parts;
}

Parts FunctionWriter::Named(const Type& type, Parts parts,
                            std::string_view like) {
  const std::vector<PartType> types = PartTypesOf(type);
  for (size_t i = 0; i < parts.size(); ++i) {
    Text& part = parts[i];
    if (part.binding == Text::kAtom) continue;
    part = {
        Declare(part.is_narrow ? "int"
                               : source_.TypeOf(types[i].dtype, types[i].width),
                like, part.code),
        Text::kAtom, part.is_narrow, part.term};
  }
  return parts;
}

Expr FunctionWriter::Pinned(const Expr& expr) {
  if (IsDimension(expr) && IsStable(expr)) return expr;
  const Var var("t", expr.type());
  WriteStmt(Let(var, expr));
  return var;
}

Parts FunctionWriter::NewVariables(const Type& type, std::string_view like,
                                   const Parts& initial) {
  Parts variables;
  for (const auto [dtype, width] : PartTypesOf(type)) {
    variables.push_back(
        {Declare(source_.TypeOf(dtype, width), like,
                 initial.empty() ? "" : initial[variables.size()].code,
                 /*is_constant=*/false)});
  }
  return variables;
}

void FunctionWriter::Assign(const Parts& variables, const Parts& values) {
  for (size_t i = 0; i < variables.size(); ++i)
    Line(absl::StrCat(variables[i].code, " = ", values[i].code, ";"));
}

Parts FunctionWriter::LanesOf(const Expr& expr, int lanes) {
  if (const auto* broadcast = expr.TryAs<Broadcast>())
    return LanesOf(broadcast->value(), lanes);
  Parts parts = Value(expr);
  const int width = WidthOf(expr.type());
  if (expr.lanes() == lanes && width == 1) return parts;
  parts = Named(expr.type(), std::move(parts));
  if (expr.lanes() == 1) return Parts(lanes, parts[0]);
  Parts each;
  for (int lane = 0; lane < lanes; ++lane)
    each.push_back(LaneOf(parts[lane / width], lane % width));
  return each;
}

Parts FunctionWriter::FromLanes(const Type& type, const Parts& lanes) {
  const int width = WidthOf(type);
  if (width == 1) return lanes;
  Parts parts;
  for (auto first = lanes.begin(); first != lanes.end(); first += width) {
    parts.push_back(Converted(source_.TypeOf(type.dtype(), width),
                              Applied("", {first, first + width})));
  }
  return parts;
}

Parts FunctionWriter::Compute(const Unary& unary) {
  if (unary.dtype() == DType::kIndex) {
    const Expr value = Pinned(unary.value());
    const Binary negated(BinaryOp::kSub, Number(value.type(), 0), value);
    return Value(unary.op() == UnaryOp::kNeg
                     ? negated
                     : Binary(BinaryOp::kMax, value, negated));
  }
  const bool is_whole = IsFloat(unary.dtype()) &&
                        TakesVectors(source_, unary.op(), unary.dtype());
  Parts parts =
      is_whole ? Value(unary.value()) : LanesOf(unary.value(), unary.lanes());
  for (Text& part : parts)
    part = UnaryText(source_, unary.op(), unary.dtype(), part);
  return is_whole ? parts : FromLanes(unary.type(), parts);
}

Parts FunctionWriter::Compute(const Binary& binary) {
  if (binary.dtype() == DType::kIndex) return ComputeIndices(binary);
  const int width = WidthOf(binary.type());
  if (!IsFloat(binary.dtype()) && width > 1 && !IsDivision(binary.op())) {
    Parts parts = Value(binary.lhs());
    const Parts others = Value(binary.rhs());
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = IntegerVectorText(source_, binary.op(), binary.dtype(), width,
                                   parts[i], others[i]);
    return parts;
  }
  const bool is_whole = IsFloat(binary.dtype()) &&
                        TakesVectors(source_, binary.op(), binary.dtype());
  const auto operand = [&](const Expr& expr) {
    if (!is_whole) return LanesOf(expr, binary.lanes());
    // In a variable, a product cannot fuse with what uses it.
    return MayCancel(binary) && (expr.Is<Mul>() || expr.Is<Unary>())
               ? Named(expr.type(), Value(expr))
               : Value(expr);
  };
  Parts parts = operand(binary.lhs());
  const Parts others = operand(binary.rhs());
  Proved proved;
  if (IsSmallInteger(binary.type())) {
    proved = {.never_wraps = !facts_.Summarize(binary).may_wrap,
              .divides_plainly = IsDivision(binary.op()) &&
                                 facts_.Bounds(binary.lhs()).min >= 0 &&
                                 facts_.Bounds(binary.rhs()).min > 0};
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = BinaryText(source_, binary.op(), binary.dtype(), parts[i],
                          others[i], is_whole ? width : 1, proved);
  }
  return is_whole ? parts : FromLanes(binary.type(), parts);
}

Parts FunctionWriter::Compute(const Select& select) {
  const bool by_lane = select.condition().lanes() > 1;
  Parts conditions = Value(select.condition());
  Parts parts = by_lane ? LanesOf(select.if_true(), select.lanes())
                        : Value(select.if_true());
  const Parts others = by_lane ? LanesOf(select.if_false(), select.lanes())
                               : Value(select.if_false());
  if (!by_lane && parts.size() > 1)
    conditions = Parts(parts.size(), Named(BoolType(), conditions)[0]);
  const std::vector<PartType> types = PartTypesOf(select.type());
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = Chosen(conditions[i], parts[i], others[i]);
    const DType dtype = types[by_lane ? 0 : i].dtype;
    if (IsInteger(dtype) && BitWidth(dtype) < 32 &&
        (by_lane || types[i].width == 1))
      parts[i] = Converted(source_.TypeOf(dtype), parts[i]);
  }
  return by_lane ? FromLanes(select.type(), parts) : parts;
}

Parts FunctionWriter::Lazily(const Expr& condition, const Expr& if_true,
                             const Expr& if_false, const Type& type) {
  const Text holds = Scalar(condition);
  Parts first;
  Parts second;
  const auto arm = [&](const Expr& value, bool is_first) {
    return Captured([&] {
      facts_.Assume(condition, is_first);
      (is_first ? first : second) = Value(value);
    });
  };
  const std::string first_lines = arm(if_true, true);
  const std::string second_lines = arm(if_false, false);
  if (first_lines.empty() && second_lines.empty() && first.size() == 1 &&
      type.Is<ScalarType>()) {
    if (second[0].code == "false")
      return {Infix(holds, "&&", first[0], Text::kLoosest)};
    if (first[0].code == "true")
      return {Infix(holds, "||", second[0], Text::kLoosest)};
    const Text chosen = Chosen(holds, first[0], second[0]);
    return {IsInteger(type.dtype()) && BitWidth(type.dtype()) < 32 &&
                    type.lanes() == 1
                ? Converted(source_.TypeOf(type.dtype()), chosen)
                : chosen};
  }
  const Parts result = NewVariables(type, "t");
  Braced(absl::StrCat("if (", holds.code, ")"), [&] {
    body_ += first_lines;
    Assign(result, first);
  });
  Braced("else", [&] {
    body_ += second_lines;
    Assign(result, second);
  });
  return result;
}

Parts FunctionWriter::Compute(const Checked& checked) {
  const Parts indices = Named(checked.type(), Value(checked.index()), "index");
  const Text extent = Named(IndexType(), Value(checked.extent()), "extent")[0];
  const Parts mask = checked.predicate() ? Value(checked.predicate()) : Parts();
  for (size_t lane = 0; lane < std::max(indices.size(), mask.size()); ++lane) {
    const Text& index = indices[lane % indices.size()];
    Text holds = CompareText(CompareOp::kGe, index, {"0"});
    if (!index.is_narrow || AsInt(checked.extent()).value_or(0) <= INT32_MAX)
      holds = Infix(holds, "&&", CompareText(CompareOp::kLt, index, extent),
                    Text::kLoosest);
    if (!mask.empty())
      holds = Infix(UnaryText(source_, UnaryOp::kNot, DType::kBool,
                              mask[lane % mask.size()]),
                    "||", holds, Text::kLoosest);
    // No buffer has the greatest extent, so such a check is of an overflow.
    if (AsInt(checked.extent()) == INT64_MAX) {
      Require(holds, {"index overflow"});
    } else {
      Require(holds, {"out of range: index ", ", size ", ""}, {index, extent});
    }
  }
  return indices;
}

Parts FunctionWriter::Compute(const Ramp& ramp) {
  const Var base("base", ramp.base().type());
  WriteStmt(Let(base, ramp.base()));
  const Expr stride =
      ramp.stride().Is<IntConst>() ? ramp.stride() : Pinned(ramp.stride());
  Parts lanes;
  for (int lane = 0; lane < ramp.lanes(); ++lane)
    lanes.push_back(Scalar(base + (stride * lane)));
  return FromLanes(ramp.type(), lanes);
}

Parts FunctionWriter::Compute(const Reduce& reduce) {
  if (IsLongSum(reduce)) return Value(AsPlainFold(reduce));
  const Parts total =
      NewVariables(reduce.type(), "total", Value(reduce.init()));
  const auto fold = [&] {
    Parts operands = total;
    for (Text& part : Value(reduce.source()))
      operands.push_back(std::move(part));
    auto next = operands.begin();
    for (const Var& param : reduce.combiner().params()) {
      const auto first =
          std::exchange(next, next + std::ssize(PartTypesOf(param.type())));
      ramps_.erase(param);
      // A lone operator uses each operand once, and may fuse with a product.
      values_[param] =
          reduce.combiner().AsOperator()
              ? Parts(first, next)
              : NewVariables(param.type(), param.name(), {first, next});
    }
    Assign(total, Value(reduce.combiner().result()));
  };
  const std::function<void(List<Axis>)> loops = [&](List<Axis> axes) {
    if (!axes.empty()) {
      WriteLoop(axes[0].var(), axes[0].begin(), axes[0].end(), Index(1),
                [&] { loops(axes.subspan(1)); });
    } else if (reduce.condition()) {
      Braced(absl::StrCat("if (", Scalar(reduce.condition()).code, ")"), fold);
    } else {
      fold();
    }
  };
  loops(reduce.axes());
  return total;
}

Parts FunctionWriter::Compute(const Expr& expr) {
  const auto pairwise = [&](const Expr& a, const Expr& b, const auto& combine) {
    Parts lanes = LanesOf(a, a.lanes());
    const Parts others = LanesOf(b, a.lanes());
    for (size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = combine(lanes[i], others[i]);
    return lanes;
  };
  Parts parts;
  Match(
      expr,
      [&](const IntConst& number) {
        parts = {number.dtype() == DType::kIndex
                     ? IndexLiteral(number.value())
                     : Literal(source_, number.dtype(), {.i = number.value()})};
      },
      [&](const FloatConst& number) {
        parts = {Literal(source_, number.dtype(), {.f = number.value()})};
      },
      [&](const Compare& compare) {
        parts = pairwise(compare.lhs(), compare.rhs(),
                         [&](const Text& a, const Text& b) {
                           return CompareText(source_, compare.op(),
                                              compare.lhs().dtype(), a, b);
                         });
      },
      [&](const Logical& logical) {
        const bool is_and = logical.op() == LogicalOp::kAnd;
        if (logical.lanes() > 1) {
          parts = pairwise(
              logical.lhs(), logical.rhs(), [&](const Text& a, const Text& b) {
                return Infix(a, is_and ? "&&" : "||", b, Text::kLoosest);
              });
        } else {
          parts = is_and ? Lazily(logical.lhs(), logical.rhs(), Bool(false),
                                  BoolType())
                         : Lazily(logical.lhs(), Bool(true), logical.rhs(),
                                  BoolType());
        }
      },
      [&](const Cast& cast) {
        const int width = WidthOf(cast.type());
        if (!IsFloat(cast.value().dtype()) &&
            WidthOf(cast.value().type()) > 1 && width > 1 &&
            cast.dtype() != DType::kF64) {
          parts = Value(cast.value());
          for (Text& part : parts)
            part = IntegerVectorCast(source_, cast.dtype(), width, part);
          return;
        }
        Parts lanes = LanesOf(cast.value(), cast.lanes());
        for (Text& lane : lanes)
          lane = CastText(source_, cast.value().dtype(), cast.dtype(), lane);
        parts = FromLanes(cast.type(), lanes);
      },
      [&](const Conditional& choice) {
        parts = Lazily(choice.condition(), choice.if_true(), choice.if_false(),
                       choice.type());
      },
      [&](const Block& block) {
        Write(block.body());
        parts = Value(block.result());
      },
      [&](const Broadcast& broadcast) {
        const int width = WidthOf(broadcast.type());
        const Text value = Scalar(broadcast.value());
        parts = width == broadcast.lanes()
                    ? Parts{value}
                    : Parts(broadcast.lanes() / width,
                            Named(broadcast.value().type(), {value})[0]);
        for (Text& part : parts) {
          if (width > 1)
            part = Converted(source_.TypeOf(broadcast.dtype(), width),
                             {part.code, Text::kLoosest});
        }
      },
      [&](const Shuffle& shuffle) {
        Parts all;
        for (const Expr& vector : shuffle.vectors())
          std::ranges::copy(LanesOf(vector, vector.lanes()),
                            std::back_inserter(all));
        for (const Expr& pick : shuffle.picks().As<Shape>().dims())
          parts.push_back(all[pick.As<IntConst>().value()]);
        parts = FromLanes(shuffle.type(), parts);
      },
      [&](const Tuple& tuple) {
        for (const Expr& item : tuple.items())
          std::ranges::copy(Value(item), std::back_inserter(parts));
      },
      [&](const TupleItem& item) {
        const Parts all = Value(item.tuple());
        const List<Type> before =
            item.tuple().type().As<TupleType>().items().first(item.index());
        const auto first =
            all.begin() + std::ssize(PartTypesOf(TupleType(before)));
        parts = {first, first + std::ssize(PartTypesOf(item.type()))};
      },
      [&](const Call& call) { parts = WriteCall(call); },
      [&](const Expr& other) {
        source_.Refuse(absl::StrCat("the OpenCL target cannot compile this ",
                                    other.info().name));
      });
  return parts;
}

}  // namespace weft::opencl
