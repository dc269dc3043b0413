#include "analysis/verify/types.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "runtime/numbers/arithmetic.h"
#include "runtime/status_macros.h"

namespace weft::verify {
namespace {

template <class... Pieces>
[[gnu::noinline, gnu::cold]] absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

absl::Status Mismatch(std::string_view what, std::string_view wanted,
                      const Expr& expr) {
  // A variable's own span is that of its definition.
  return ErrorAt(expr.Is<Var>() ? Span() : expr.span(), what, " must be ",
                 wanted, ", but is ", Print(expr.type()));
}

// `expr` may be null.
absl::Status Expect(std::string_view what, const Expr& expr, const Type& type) {
  if (!expr || IsSubtype(expr.type(), type)) return absl::OkStatus();
  return Mismatch(what, Print(type), expr);
}

absl::Status ExpectIndices(std::string_view what, List<Expr> exprs) {
  for (const Expr& expr : exprs) {
    WEFT_RETURN_IF_ERROR(Expect(what, expr, IndexType()));
  }
  return absl::OkStatus();
}

absl::Status ExpectCondition(const Expr& condition) {
  return Expect("a condition", condition, BoolType());
}

absl::Status ExpectNumeric(std::string_view what, const Expr& expr) {
  if (expr.type().Is<ScalarType>()) return absl::OkStatus();
  return Mismatch(what, "a scalar or a vector", expr);
}

// What the value of an attribute may be.
struct Form {
  std::string_view description;
  bool (*fits)(const Node& value);
};

template <bool (*kItemFits)(const Node&)>
bool IsTupleOf(const Node& value) {
  return value.Is<Tuple>() && std::ranges::all_of(value.children(), kItemFits);
}

bool IsTruth(const Node& value) {
  return value.Is<IntConst>() && value.As<Expr>().dtype() == DType::kBool;
}
bool IsTrue(const Node& value) {
  return IsTruth(value) && value.As<IntConst>().value() == 1;
}
bool IsInteger(const Node& value) {
  return value.Is<IntConst>() && !IsTruth(value);
}
bool IsText(const Node& value) { return value.Is<String>(); }
bool IsIntegerList(const Node& value) {
  return value.Is<Shape>() && std::ranges::all_of(value.children(), IsInteger);
}

constexpr Form kTruth = {"`true` or `false`", IsTruth};
// Such an attribute speaks by being there.
constexpr Form kMark = {"`true`, or left out", IsTrue};
constexpr Form kInteger = {"an integer", IsInteger};
constexpr Form kText = {"a string", IsText};
constexpr Form kTexts = {"a tuple of strings", IsTupleOf<IsText>};
constexpr Form kGroups = {"a tuple of tuples of strings",
                          IsTupleOf<IsTupleOf<IsText>>};
constexpr Form kIntegers = {"a list of integers", IsIntegerList};
constexpr Form kRecords = {"a tuple of lists of integers",
                           IsTupleOf<IsIntegerList>};

struct KnownAttribute {
  std::string_view name;
  Form form;
};

// Those that Weft reads on a function. Any other is the user's own.
constexpr auto kKnownAttributes = std::to_array<KnownAttribute>({
    {"affine_dimensions", kInteger},
    {"constants", kIntegers},
    {"defaults", kTexts},
    {"fused", kTruth},
    {"generated", kTruth},
    {"inline", kTruth},
    {"input_groups", kGroups},
    {"may_refuse", kMark},
    {"mild", kIntegers},
    {"output_groups", kGroups},
    {"outputs", kTexts},
    {"packs", kMark},
    {"plan", kText},
    {"private", kTruth},
    {"schedule", kText},
    {"scheduled", kTruth},
    {"state", kRecords},
    {"takes_seed", kMark},
    {"updates", kMark},
});

// In a kernel that defines an op, such an attribute is the parameter's default.
bool NamesScalarParameter(const Function& function, std::string_view name) {
  return function.is_kernel() &&
         std::ranges::any_of(function.params(), [&](const Var& param) {
           return param.name() == name && param.type().Is<ScalarType>();
         });
}

absl::Status CheckAttributes(const Function& function) {
  for (const Attribute& attribute : function.attributes().all()) {
    const Expr& value = attribute.value();
    const auto known = std::ranges::find(kKnownAttributes, attribute.name(),
                                         &KnownAttribute::name);
    if (known == kKnownAttributes.end() || known->form.fits(value) ||
        NamesScalarParameter(function, known->name)) {
      continue;
    }
    return ErrorAt(value.span(), "the attribute `", attribute.name(),
                   "` must be ", known->form.description, ", but is ",
                   Print(value));
  }
  return absl::OkStatus();
}

absl::Status ExpectAlike(std::string_view op, const Expr& a, const Expr& b) {
  if (a.type() == b.type() && a.type().Is<ScalarType>()) {
    return absl::OkStatus();
  }
  return Invalid("the operands of ", op,
                 " must be scalars or vectors of one type, but are ",
                 Print(a.type()), " and ", Print(b.type()));
}

absl::Status ExpectDefined(bool accepted, std::string_view op,
                           const Expr& operand) {
  if (accepted && operand.type().Is<ScalarType>()) return absl::OkStatus();
  return Invalid(op, " is not defined on ", Print(operand.type()));
}

absl::Status ExpectWidened(std::string_view kind, const Expr& vector,
                           const Expr& scalar) {
  if (vector.lanes() < 2) return Invalid(kind, " needs at least 2 lanes");
  if (scalar.type().IsScalar(vector.dtype())) return absl::OkStatus();
  return Mismatch(absl::StrCat("the operand of ", kind), "a scalar", scalar);
}

absl::Status CheckDimensions(List<Expr> dims) {
  for (const Expr& dim : dims) {
    if (dim && !IsDimension(dim)) {
      return Invalid(
          "a dimension must be arithmetic on `index` variables and numbers, "
          "but ",
          Print(dim), " of type ", Print(dim.type()), " is not");
    }
  }
  return absl::OkStatus();
}

// Checks subscripts and a predicate, and gives the type of what they address.
absl::StatusOr<Type> AccessedType(const Expr& buffer, List<Expr> indices,
                                  const Expr& predicate) {
  const auto* type = buffer.type().TryAs<TensorType>();
  if (type == nullptr || !type->has_dtype() || !type->has_rank()) {
    return Mismatch("what is subscripted", "a tensor of known dtype and rank",
                    buffer);
  }
  if (indices.size() != type->rank()) {
    return Invalid(Print(*type), " takes ", type->rank(),
                   type->rank() == 1 ? " subscript" : " subscripts",
                   ", but got ", indices.size());
  }
  int lanes = 1;
  for (const Expr& index : indices) lanes = std::max(lanes, index.lanes());
  for (const Expr& index : indices) {
    WEFT_RETURN_IF_ERROR(
        Expect("a subscript", index,
               ScalarType(DType::kIndex, index.lanes() == 1 ? 1 : lanes)));
  }
  WEFT_RETURN_IF_ERROR(
      Expect("the predicate", predicate, ScalarType(DType::kBool, lanes)));
  return ScalarType(type->dtype(), lanes);
}

absl::Status ExpectBuffer(const Var& buffer, bool is_mutable) {
  const auto* type = buffer.type().TryAs<TensorType>();
  if (type == nullptr || !type->is_complete()) {
    return Mismatch(absl::StrCat("`", buffer.name(), "`"),
                    "a buffer with a dtype and all its dimensions", buffer);
  }
  if (buffer.is_mutable() == is_mutable) return absl::OkStatus();
  return Invalid("`", buffer.name(), is_mutable ? "` must" : "` must not",
                 " be mutable");
}

// Calls `visit` for each variable that is a whole dimension of `type`, in
// order.
template <class F>
void ForEachWholeDimension(const Type& type, const F& visit) {
  if (type.Is<FunctionType>()) return;
  for (const Node& child : type.children()) {
    if (child.Is<Type>()) {
      WithStack([&] { ForEachWholeDimension(child.As<Type>(), visit); });
    } else if (child.Is<Var>()) {
      visit(child.As<Var>());
    }
  }
}

absl::Status CheckSymbols(List<Var> symbols, List<Var> typed) {
  if (symbols.empty()) return absl::OkStatus();
  absl::flat_hash_set<Var> unmet(symbols.begin(), symbols.end());
  std::vector<Var> met;
  for (const Var& var : typed) {
    ForEachWholeDimension(var.type(), [&](const Var& dim) {
      if (unmet.erase(dim) > 0) met.push_back(dim);
    });
  }
  for (const Var& symbol : symbols) {
    WEFT_RETURN_IF_ERROR(Expect("a symbol", symbol, IndexType()));
    if (unmet.contains(symbol)) {
      return Invalid(
          "the symbol `", symbol.name(),
          "` is nowhere a whole dimension, so nothing gives it a value");
    }
  }
  if (std::ranges::equal(symbols, met)) return absl::OkStatus();
  return Invalid(
      "symbols must be listed once each, in the order in which they are met");
}

class TypeRules {
 public:
  TypeRules(const Function& function, const Module& module)
      : function_(function), module_(module) {}

  absl::Status operator()(const Node& /*node*/) const {
    return absl::OkStatus();
  }

  // Types.

  absl::Status operator()(const TensorType& type) const {
    if (type.shape() && !type.shape().type().Is<ShapeType>()) {
      return Mismatch("a tensor's shape variable", "a shape", type.shape());
    }
    if (type.has_rank() ? static_cast<bool>(type.shape())
                        : !type.dims().empty()) {
      return Invalid("a tensor type has either dimensions or a shape variable");
    }
    if (type.rank() > kMaxRank) {
      return Invalid("a tensor has at most ", kMaxRank,
                     " dimensions, but this has ", type.rank());
    }
    WEFT_RETURN_IF_ERROR(CheckDimensions(type.dims()));
    std::vector<int64_t> least;
    for (const Expr& dim : type.dims()) least.push_back(AsInt(dim).value_or(0));
    if (std::ranges::any_of(least, [](int64_t extent) { return extent < 0; })) {
      return Invalid("the type ", Print(type), " has a negative dimension");
    }
    if (CheckedByteSize(type.has_dtype() ? type.dtype() : DType::kU8, least)
            .ok()) {
      return absl::OkStatus();
    }
    return Invalid("the type ", Print(type), " is too large: the limit is ",
                   kMaxTensorBytes >> 30, " GiB");
  }
  absl::Status operator()(const ShapeType& type) const {
    return CheckDimensions(type.dims());
  }
  absl::Status operator()(const FunctionType& type) const {
    return CheckSymbols(type.symbols().vars(), type.params());
  }

  // Scalars and vectors.

  absl::Status operator()(const IntConst& number) const {
    return ExpectDefined(!IsFloat(number.dtype()), "an integer constant",
                         number);
  }
  absl::Status operator()(const FloatConst& number) const {
    return ExpectDefined(IsFloat(number.dtype()), "a float constant", number);
  }
  absl::Status operator()(const Unary& node) const {
    return ExpectDefined(Accepts(node.op(), node.dtype()),
                         OperatorName(node.op()), node.value());
  }
  absl::Status operator()(const Binary& node) const {
    const std::string_view name = OperatorName(node.op());
    WEFT_RETURN_IF_ERROR(ExpectAlike(name, node.lhs(), node.rhs()));
    return ExpectDefined(Accepts(node.op(), node.dtype()), name, node.lhs());
  }
  absl::Status operator()(const Compare& node) const {
    return ExpectAlike(OperatorName(node.op()), node.lhs(), node.rhs());
  }
  absl::Status operator()(const Logical& node) const {
    const std::string_view name = node.op() == LogicalOp::kAnd ? "&&" : "||";
    WEFT_RETURN_IF_ERROR(ExpectAlike(name, node.lhs(), node.rhs()));
    return ExpectDefined(node.dtype() == DType::kBool, name, node.lhs());
  }
  absl::Status operator()(const Cast& node) const {
    return ExpectNumeric("the operand of a cast", node.value());
  }
  absl::Status operator()(const Select& node) const {
    if (!SameType(node.if_true().type(), node.if_false().type())) {
      return Invalid("the arms of select must have one type, but are ",
                     Print(node.if_true().type()), " and ",
                     Print(node.if_false().type()));
    }
    const int lanes = node.condition().lanes() == 1 ? 1 : node.lanes();
    return Expect("a condition", node.condition(),
                  ScalarType(DType::kBool, lanes));
  }
  absl::Status operator()(const Conditional& node) const {
    return ExpectCondition(node.condition());
  }
  absl::Status operator()(const Load& load) const {
    return AccessedType(load.buffer(), load.indices(), load.predicate())
        .status();
  }
  absl::Status operator()(const Checked& node) const {
    WEFT_RETURN_IF_ERROR(Expect("a subscript", node.index(),
                                ScalarType(DType::kIndex, node.lanes())));
    WEFT_RETURN_IF_ERROR(Expect("an extent", node.extent(), IndexType()));
    const Expr& predicate = node.predicate();
    const int lanes =
        predicate && node.lanes() == 1 ? predicate.lanes() : node.lanes();
    return Expect("the predicate", predicate, ScalarType(DType::kBool, lanes));
  }
  absl::Status operator()(const Ramp& ramp) const {
    WEFT_RETURN_IF_ERROR(ExpectAlike("ramp", ramp.base(), ramp.stride()));
    WEFT_RETURN_IF_ERROR(
        ExpectDefined(IsInteger(ramp.dtype()), "ramp", ramp.base()));
    return ExpectWidened("ramp", ramp, ramp.base());
  }
  absl::Status operator()(const Broadcast& node) const {
    return ExpectWidened("broadcast", node, node.value());
  }
  absl::Status operator()(const Shuffle& shuffle) const {
    int64_t available = 0;
    for (const Expr& vector : shuffle.vectors()) {
      WEFT_RETURN_IF_ERROR(Expect("an operand of shuffle", vector,
                                  ScalarType(shuffle.dtype(), vector.lanes())));
      available += vector.lanes();
    }
    const auto* list = shuffle.picks().TryAs<Shape>();
    const auto picks = list != nullptr ? list->constants() : std::nullopt;
    if (!picks || picks->empty() || picks->size() > kMaxLanes) {
      return Invalid("shuffle takes a list of 1 to ", kMaxLanes,
                     " constant lanes");
    }
    for (const int64_t pick : *picks) {
      if (pick < 0 || pick >= available) {
        return Invalid("shuffle picks lane ", pick, ", but there are ",
                       available);
      }
    }
    return absl::OkStatus();
  }
  absl::Status operator()(const Axis& axis) const {
    return ExpectIndices("an axis or its bound",
                         {axis.begin(), axis.end(), axis.var()});
  }
  absl::Status operator()(const Reduce& reduce) const {
    const Type& type = reduce.type();
    const bool is_tuple = type.Is<TupleType>() && type.children().size() > 1;
    const List<Type> items =
        is_tuple ? type.As<TupleType>().items() : List<Type>(&type, 1);
    if (!std::ranges::all_of(items, &Type::Is<ScalarType>)) {
      return Mismatch("the initial value of a reduction",
                      "a scalar, a vector or a tuple of several",
                      reduce.init());
    }
    const List<Var> params = reduce.combiner().params();
    if (params.size() != 2 * items.size()) {
      return Invalid("a combiner of ", Print(type), " has ", 2 * items.size(),
                     " parameters, but this has ", params.size());
    }
    for (size_t i = 0; i < params.size(); ++i) {
      WEFT_RETURN_IF_ERROR(
          Expect("a combiner's parameter", params[i], items[i % items.size()]));
    }
    WEFT_RETURN_IF_ERROR(
        Expect("the combiner's result", reduce.combiner().result(), type));
    WEFT_RETURN_IF_ERROR(
        Expect("the value that is reduced", reduce.source(), type));
    return ExpectCondition(reduce.condition());
  }

  // Graph expressions.

  absl::Status operator()(const TupleItem& item) const {
    const auto* tuple = item.tuple().type().TryAs<TupleType>();
    if (tuple != nullptr && item.index() < tuple->items().size()) {
      return absl::OkStatus();
    }
    return Invalid(Print(item.tuple().type()), " has no item ", item.index());
  }
  absl::Status operator()(const Shape& shape) const {
    return ExpectIndices("an item of a shape", shape.dims());
  }
  absl::Status operator()(const Global& global) const {
    const Function* const function = module_.Find(global.name());
    if (function == nullptr) {
      return Invalid("there is no function @", global.name());
    }
    if (global.type() == function->type() ||
        StructuralEqual(global.type(), function->type())) {
      return absl::OkStatus();
    }
    return Invalid("@", global.name(), " is used as ", Print(global.type()),
                   ", but is ", Print(function->type()));
  }
  absl::Status operator()(const Attributes& attributes) const {
    const List<Attribute> entries = attributes.entries();
    const auto* const unordered = std::ranges::adjacent_find(
        entries, std::ranges::greater_equal(), &Attribute::name);
    if (unordered == entries.end()) return absl::OkStatus();
    return Invalid("the attribute `", unordered->name(),
                   "` is given twice, or out of order");
  }
  absl::Status operator()(const Call& call) const {
    WEFT_ASSIGN_OR_RETURN(const Type type,
                          InferCallType(function_.level(), call.callee(),
                                        call.args(), call.attributes()));
    if (SameType(type, call.type()) || StructuralEqual(type, call.type())) {
      return absl::OkStatus();
    }
    return Invalid("this call is marked as ", Print(call.type()),
                   ", but gives ", Print(type));
  }
  absl::Status operator()(const Function& function) const {
    if (function.self() && !SameType(function.self().type(), function.type())) {
      return Mismatch("a function's name for itself", Print(function.type()),
                      function.self());
    }
    WEFT_RETURN_IF_ERROR(CheckAttributes(function));
    return CheckSymbols(function.symbols().vars(), function.params());
  }

  // Statements.

  absl::Status operator()(const Let& let) const {
    if (let.value().type() == let.var().type()) return absl::OkStatus();
    return Expect(absl::StrCat("the value of `", let.var().name(), "`"),
                  let.value(), let.var().type());
  }
  absl::Status operator()(const MatchCast& cast) const {
    return CheckSymbols(cast.symbols(), {cast.var()});
  }
  absl::Status operator()(const Assert& node) const {
    return ExpectCondition(node.condition());
  }
  absl::Status operator()(const Return& node) const {
    if (!node.value() && !IsVoid(function_.result())) {
      return Invalid("the result must be ", Print(function_.result()),
                     ", but none is given");
    }
    return Expect("the result", node.value(), function_.result());
  }
  absl::Status operator()(const If& node) const {
    return ExpectCondition(node.condition());
  }
  absl::Status operator()(const For& loop) const {
    WEFT_RETURN_IF_ERROR(Expect("a loop's variable", loop.var(), IndexType()));
    WEFT_RETURN_IF_ERROR(Expect("a loop's step", loop.step(), IndexType()));
    return ExpectIndices("a loop's bound", {loop.begin(), loop.end()});
  }
  absl::Status operator()(const While& loop) const {
    const Var& var = loop.var();
    if (!var != !loop.init() || !var != !loop.next()) {
      return Invalid(
          "a loop has a variable, a first value and a next value, or none of "
          "them");
    }
    if (var) {
      if (!var.type().IsScalar(var.dtype())) {
        return Mismatch("a loop's variable", "a scalar", var);
      }
      WEFT_RETURN_IF_ERROR(Expect("the first value", loop.init(), var.type()));
      WEFT_RETURN_IF_ERROR(Expect("the next value", loop.next(), var.type()));
    }
    return ExpectCondition(loop.condition());
  }
  absl::Status operator()(const Alloc& alloc) const {
    WEFT_RETURN_IF_ERROR(ExpectBuffer(alloc.buffer(), /*is_mutable=*/true));
    return ExpectCondition(alloc.condition());
  }
  absl::Status operator()(const Realize& realize) const {
    WEFT_RETURN_IF_ERROR(ExpectBuffer(realize.buffer(), /*is_mutable=*/true));
    if (realize.origins().size() != DimsOf(realize.buffer()).size()) {
      return Invalid(Print(realize.buffer().type()),
                     " needs an origin for each dimension, but got ",
                     realize.origins().size());
    }
    return ExpectIndices("an origin", realize.origins());
  }
  absl::Status operator()(const View& view) const {
    const Var& source = view.source();
    WEFT_RETURN_IF_ERROR(ExpectBuffer(source, source.is_mutable()));
    WEFT_RETURN_IF_ERROR(ExpectBuffer(view.buffer(), source.is_mutable()));
    if (view.buffer().dtype() != source.dtype()) {
      return Invalid("a view has the dtype of its source, but this is ",
                     Print(view.buffer().type()), " of ", Print(source.type()));
    }
    return Expect("a view's offset", view.offset(), IndexType());
  }
  absl::Status operator()(const Store& store) const {
    WEFT_ASSIGN_OR_RETURN(
        const Type type,
        AccessedType(store.buffer(), store.indices(), store.predicate()));
    if (!store.buffer().is_mutable()) {
      return Invalid("cannot store to `", store.buffer().name(),
                     "`, which is not `mut`");
    }
    return Expect("the value that is stored", store.value(), type);
  }
  absl::Status operator()(const Prefetch& hint) const {
    WEFT_RETURN_IF_ERROR(
        AccessedType(hint.buffer(), hint.indices(), Expr()).status());
    return ExpectIndices("a subscript of prefetch", hint.indices());
  }
  absl::Status operator()(const Branch& branch) const {
    return ExpectCondition(branch.condition());
  }

 private:
  const Function& function_;
  const Module& module_;
};

}  // namespace

absl::Status CheckTypeRule(const Node& node, const Function& function,
                           const Module& module) {
  return Dispatch(node, TypeRules(function, module));
}

absl::Status CheckJumpArguments(const Jump& jump, const BasicBlock& target) {
  const List<Var> params = target.params();
  if (jump.args().size() != params.size()) {
    return Invalid("block `", target.label().name(), "` takes ", params.size(),
                   params.size() == 1 ? " argument" : " arguments",
                   ", but got ", jump.args().size());
  }
  for (size_t i = 0; i < params.size(); ++i) {
    WEFT_RETURN_IF_ERROR(
        Expect(absl::StrCat("the argument for `", params[i].name(), "`"),
               jump.args()[i], params[i].type()));
  }
  return absl::OkStatus();
}

}  // namespace weft::verify
