#include "backends/host/type_checks.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/algebra/polynomial.h"
#include "ir/free_variables.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"
#include "ir/type_lattice.h"

namespace weft::host {
namespace {

List<Expr> ListedDims(const Type& type) {
  if (const auto* tensor = type.TryAs<TensorType>()) return tensor->dims();
  if (const auto* shape = type.TryAs<ShapeType>()) return shape->dims();
  return {};
}

// Nothing for `object` or a function.
std::optional<ValuePattern> PatternOf(const Type& type) {
  using enum ValuePattern::Form;
  if (type.Is<ScalarType>()) return ValuePattern{kScalar, type.dtype()};
  if (const auto* tensor = type.TryAs<TensorType>()) {
    ValuePattern pattern = {kTensor};
    if (tensor->has_dtype()) pattern.dtype = tensor->dtype();
    if (tensor->has_rank()) pattern.length = tensor->rank();
    return pattern;
  }
  if (const auto* shape = type.TryAs<ShapeType>()) {
    if (!shape->has_rank()) return ValuePattern{kShape};
    return ValuePattern{.form = kShape, .length = shape->dims().size()};
  }
  if (const auto* tuple = type.TryAs<TupleType>()) {
    return ValuePattern{.form = kTuple, .length = tuple->items().size()};
  }

  if (IsOpaque(type, Opaque::kString)) return ValuePattern{kString};
  if (IsOpaque(type, Opaque::kType)) return ValuePattern{kType};
  if (IsOpaque(type, Opaque::kHandle)) return ValuePattern{kHandle};
  return std::nullopt;
}

bool Implies(const std::optional<ValuePattern>& have,
             const ValuePattern& want) {
  return have && have->form == want.form &&
         (!want.dtype || have->dtype == want.dtype) &&
         (!want.length || have->length == want.length);
}

// `function` with its tensors and shapes reduced to their ranks.
Type WithoutExtents(const FunctionType& function) {
  const auto unknown = [](List<Expr> dims) {
    return std::vector<Expr>(dims.size());
  };
  return Rewrite(
      Type(function),
      [&](TensorType tensor) -> Type {
        if (!tensor.has_rank()) return tensor;
        return TensorType(
            tensor.has_dtype() ? std::optional(tensor.dtype()) : std::nullopt,
            unknown(tensor.dims()));
      },
      [&](ShapeType shape) -> Type {
        if (!shape.has_rank()) return shape;
        return ShapeType(unknown(shape.dims()));
      });
}

}  // namespace

bool ClosureMayFit(const FunctionType& actual, const FunctionType& wanted) {
  if (IsSubtype(actual, wanted)) return true;
  if (FreeVariables(actual).empty() && FreeVariables(wanted).empty()) {
    return false;
  }
  return IsSubtype(WithoutExtents(actual), WithoutExtents(wanted));
}

void TypeChecks::Expect(const TypedOperand& value, const Type& type,
                        std::string subject) {
  ExpectValue({value, type, std::move(subject)}, /*is_item=*/false);
}

void TypeChecks::ExpectValue(Expectation expected, bool is_item) {
  RequireForm(expected);
  if (expected.type.Is<TupleType>()) return ExpectTuple(expected, is_item);
  const List<Expr> wanted = ListedDims(expected.type);
  const List<Expr> known = ListedDims(expected.value.type);
  expected.dims.resize(wanted.size());
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (!wanted[axis]) continue;
    Expr dim = known.size() == wanted.size() ? known[axis] : Expr();
    if (!dim) {
      const Register word =
          emitter_.convert().Dim(expected.value.operand, axis);
      dim = Temporary(InWord{word, DType::kIndex}, IndexType());
    }
    const auto* symbol = wanted[axis].TryAs<Var>();
    if (symbol != nullptr && open_.erase(*symbol) > 0) {
      bound_.emplace(*symbol, std::move(dim));
    } else {
      expected.dims[axis] = std::move(dim);
    }
  }
  deferred_.push_back(std::move(expected));
}

void TypeChecks::ExpectTuple(const Expectation& tuple, bool is_item) {
  const List<Type> wanted = tuple.type.As<TupleType>().items();
  const auto* known = tuple.value.type.TryAs<TupleType>();
  for (size_t i = 0; i < wanted.size(); ++i) {
    TypedOperand item = {emitter_.convert().Item(tuple.value.operand, i),
                         known != nullptr && i < known->items().size()
                             ? known->items()[i]
                             : OpaqueType(Opaque::kObject)};
    std::string subject =
        is_item ? tuple.subject : absl::StrCat("an item of ", tuple.subject);
    WithStack([&] {
      ExpectValue({std::move(item), wanted[i], std::move(subject)}, true);
    });
  }
}

void TypeChecks::Name(const Var& param, const TypedOperand& value) {
  if (!param.type().IsScalar(DType::kIndex) && !param.type().Is<ShapeType>()) {
    return;
  }
  const bool is_nameable =
      value.source && (value.source.Is<Var>() || IsDimension(value.source));
  bound_.emplace(param, is_nameable ? value.source
                                    : Temporary(value.operand, param.type()));
}

void TypeChecks::Finish() {
  for (const Expectation& expected : deferred_) RequireDims(expected);
  deferred_.clear();
}

Register TypeChecks::ValueOf(const Var& symbol) {
  return emitter_.EmitWord(bound_.at(symbol));
}

void TypeChecks::RequireForm(const Expectation& expected) {
  RoutineBuilder& builder = emitter_.builder();
  uint32_t index = 0;
  if (const auto* function = expected.type.TryAs<FunctionType>()) {
    if (IsSubtype(expected.value.type, *function)) return;
    index = emitter_.AddFunctionPattern(*function);
  } else {
    const std::optional<ValuePattern> pattern = PatternOf(expected.type);
    if (!pattern || Implies(PatternOf(expected.value.type), *pattern)) return;
    index = Append(builder.program().patterns, *pattern);
  }
  Require(builder.Emit(Holds::kWord,
                       {.opcode = Opcode::kMatches, .immediate = index},
                       {emitter_.convert().Object(expected.value.operand)}),
          expected);
}

void TypeChecks::RequireDims(const Expectation& expected) {
  RoutineBuilder& builder = emitter_.builder();
  for (size_t axis = 0; axis < expected.dims.size(); ++axis) {
    const Expr& dim = expected.dims[axis];
    if (!dim) continue;
    const Expr wanted = InCallersTerms(ListedDims(expected.type)[axis]);
    if (SameDimension(dim, wanted)) continue;
    const std::vector<Register> words = emitter_.EmitWords({dim, wanted});
    Require(builder.Compare(CompareOp::kEq, DType::kIndex, words[0], words[1]),
            expected);
  }
  const auto* tensor = expected.type.TryAs<TensorType>();
  if (tensor == nullptr || !tensor->shape()) return;
  const Expr shape = InCallersTerms(tensor->shape());
  const auto* known = expected.value.type.TryAs<TensorType>();
  if (known != nullptr && known->shape() == shape) return;
  OperandConverter& convert = emitter_.convert();
  Require(builder.Emit(Holds::kWord, {Opcode::kHasShape},
                       {convert.Object(expected.value.operand),
                        convert.Object(emitter_.Emit(shape))}),
          expected);
}

void TypeChecks::Require(Register condition, const Expectation& expected) {
  emitter_.builder().Require(condition, [&](MessageBuilder& message) {
    message.Text(expected.subject).Text(" expects ").Text(Print(expected.type));
    // Only the dimensions at this level, so that messages stay short.
    const char* separator = " with ";
    for (const Var& var : ListedDims(expected.type).empty()
                              ? std::vector<Var>()
                              : FreeVariables(expected.type)) {
      if (open_.contains(var) || !var.type().IsScalar(DType::kIndex)) continue;
      message.Text(std::exchange(separator, ", ")).Text(var.name()).Text(" = ");
      message.Index(emitter_.EmitWord(InCallersTerms(var)));
    }
    message.Text(", but got ")
        .TypeOf(emitter_.convert().Object(expected.value.operand));
  });
}

Var TypeChecks::Temporary(Operand value, Type type) {
  Var var("", std::move(type));
  emitter_.Bind(var, std::move(value));
  return var;
}

Expr TypeChecks::InCallersTerms(const Expr& expr) const {
  if (expr.Is<IntConst>()) return expr;
  if (const auto* var = expr.TryAs<Var>()) {
    const auto found = bound_.find(*var);
    return found != bound_.end() ? found->second : expr;
  }
  std::vector<Replacement> replacements;
  for (const Var& var : FreeVariables(expr)) {
    if (bound_.contains(var)) replacements.emplace_back(var, bound_.at(var));
  }
  return Substitute(expr, replacements);
}

}  // namespace weft::host
