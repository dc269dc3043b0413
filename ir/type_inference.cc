#include "ir/type_inference.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "ir/algebra/polynomial.h"
#include "ir/kernel_ops.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

template <class... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

bool AllKnown(List<Expr> dims) {
  return std::ranges::all_of(dims, [](const Expr& dim) { return !!dim; });
}

// What an operand of this kind must be, if `arg` is not that.
std::string_view Unmet(OperandKind kind, const Expr& arg) {
  const Type& type = arg.type();
  switch (kind) {
    case OperandKind::kTensor:
      if (!type.Is<TensorType>()) return "a tensor";
      return type.As<TensorType>().is_complete()
                 ? ""
                 : "a tensor with a dtype and dimensions, which match_cast "
                   "gives";
    case OperandKind::kScalar:
      return type.Is<ScalarType>() && type.lanes() == 1 ? "" : "a scalar";
    case OperandKind::kShape: {
      const auto* shape = type.TryAs<ShapeType>();
      return shape != nullptr && shape->has_rank() && AllKnown(shape->dims())
                 ? ""
                 : "a shape with known dimensions";
    }
    case OperandKind::kType:
      return arg.Is<TypeValue>() ? "" : "a type";
    case OperandKind::kAny:
      return "";
  }
  WEFT_UNREACHABLE();
}

std::string_view Unmet(AttributeKind kind, const Expr& value) {
  const bool is_bool = value.Is<IntConst>() && value.dtype() == DType::kBool;
  const bool is_integer = value.Is<IntConst>() && !is_bool;
  switch (kind) {
    case AttributeKind::kBool:
      return is_bool ? "" : "true or false";
    case AttributeKind::kInt:
      return is_integer ? "" : "an integer";
    case AttributeKind::kFloat:
      return is_integer || value.Is<FloatConst>() ? "" : "a number";
    case AttributeKind::kInts:
      return value.Is<Shape>() && value.As<Shape>().constants()
                 ? ""
                 : "a list of integers";
    case AttributeKind::kString:
      return value.Is<String>() ? "" : "a string";
    case AttributeKind::kType:
      return value.Is<TypeValue>() ? "" : "a type";
  }
  WEFT_UNREACHABLE();
}

template <class Spec>
std::string Names(const std::vector<Spec>& specs) {
  return absl::StrJoin(specs, ", ", [](std::string* out, const Spec& spec) {
    absl::StrAppend(out, spec.name);
  });
}

absl::Status CheckOperands(const OpDefinition& op, List<Expr> args) {
  const auto required = static_cast<size_t>(
      std::ranges::find(op.operands, Arity::kMaybe, &OperandSpec::arity) -
      op.operands.begin());
  const bool repeats =
      !op.operands.empty() && op.operands.back().arity == Arity::kMany;
  if (args.size() < required ||
      (!repeats && args.size() > op.operands.size())) {
    return Invalid(op.name, " takes (", Names(op.operands), "), but got ",
                   args.size(), args.size() == 1 ? " operand" : " operands");
  }
  for (size_t i = 0; i < args.size(); ++i) {
    const OperandSpec& spec = op.operands[std::min(i, op.operands.size() - 1)];
    const std::string_view unmet = Unmet(spec.kind, args[i]);
    if (!unmet.empty()) {
      return Invalid("operand `", spec.name, "` of ", op.name, " must be ",
                     unmet, ", but is ", Print(args[i].type()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckAttributes(const OpDefinition& op, const Attributes& given) {
  for (const Attribute& attribute : given.all()) {
    const auto spec = std::ranges::find(op.attributes, attribute.name(),
                                        &AttributeSpec::name);
    if (spec == op.attributes.end()) {
      return Invalid(op.name, " has no attribute `", attribute.name(), "`",
                     op.attributes.empty() ? "" : "; it has ",
                     Names(op.attributes));
    }
    const std::string_view unmet = Unmet(spec->kind, attribute.value());
    if (!unmet.empty()) {
      return Invalid("attribute `", spec->name, "` of ", op.name, " must be ",
                     unmet);
    }
  }
  for (const AttributeSpec& spec : op.attributes) {
    if (!spec.default_value && !spec.optional && !given.Find(spec.name)) {
      return Invalid(op.name, " needs the attribute `", spec.name, "`");
    }
  }
  return absl::OkStatus();
}

// What a callee's symbols and parameters stand for at one call.
class CallBindings {
 public:
  explicit CallBindings(const FunctionType& signature) {
    open_.insert(signature.symbols().vars().begin(),
                 signature.symbols().vars().end());
    open_.insert(signature.params().begin(), signature.params().end());
  }

  void Bind(const Var& param, const Expr& arg) {
    ForEachDimensionPair(
        param.type(), arg.type(), [&](const Expr& dim, const Expr& given) {
          if (dim.Is<Var>() && given && open_.erase(dim.As<Var>()) > 0) {
            values_.emplace_back(dim.As<Var>(), given);
          }
        });
    if (IsDimension(arg) || (arg.Is<Var>() && arg.type().Is<ShapeType>())) {
      open_.erase(param);
      values_.emplace_back(param, arg);
    }
  }

  // `type` in the caller's terms. What the caller cannot name becomes unknown.
  Type Translate(const Type& type) const {
    if (!Contains<Var>(type)) return type;
    Type known = EraseVariables(
        type, [&](const Var& var) { return open_.contains(var); });
    return Rewrite(Substitute(std::move(known), values_),
                   [](const Binary& dim) { return CanonicalDimension(dim); });
  }

 private:
  absl::flat_hash_set<Var> open_;
  std::vector<Replacement> values_;
};

// Whether a value of type `have` can pass a run-time check of its dimensions.
bool MayFit(const Type& have, const Type& want) {
  bool contradicts = false;
  ForEachDimensionPair(have, want, [&](const Expr& a, const Expr& b) {
    if (!a || !b) return;
    const auto difference = Polynomial::Of(a).Plus(Polynomial::Of(b), -1);
    contradicts |= difference && difference->AsConstant().value_or(0) != 0;
  });
  const auto forget_dims = [](const Type& type) {
    return Rewrite(
        type, Before{[](const FunctionType& function) { return function; }},
        [](TensorType tensor) -> Type {
          if (!tensor.has_rank()) tensor.set_shape(Var());
          return MapChildren(std::move(tensor),
                             [](const Node&) { return Node(); });
        },
        [](ShapeType shape) {
          return MapChildren(std::move(shape),
                             [](const Node&) { return Node(); });
        });
  };
  return !contradicts && IsSubtype(have, forget_dims(want));
}

std::string NameOf(const Expr& callee) {
  return callee.Is<Function>() ? "this function" : Print(callee);
}

absl::StatusOr<Type> InferFunctionCall(Level caller, const Expr& callee,
                                       List<Expr> args) {
  const auto* signature = callee.type().TryAs<FunctionType>();
  if (signature == nullptr) {
    return Invalid("a value of type ", Print(callee.type()),
                   " cannot be called");
  }
  const List<Var> params = signature->params();
  if (args.size() != params.size()) {
    return Invalid(NameOf(callee), " takes ", params.size(),
                   params.size() == 1 ? " argument" : " arguments",
                   ", but got ", args.size());
  }
  CallBindings bindings(*signature);
  for (size_t i = 0; i < args.size(); ++i) bindings.Bind(params[i], args[i]);
  std::vector<Type> results;
  for (size_t i = 0; i < args.size(); ++i) {
    const Type& have = args[i].type();
    const Type want = bindings.Translate(params[i].type());
    if (!IsSubtype(have, want) && !MayFit(have, want)) {
      return Invalid("parameter `", params[i].name(), "` of ", NameOf(callee),
                     " is ", Print(want), ", but the argument is ",
                     Print(have));
    }
    if (params[i].is_mutable()) {
      results.push_back(IsSubtype(have, want) ? have : want);
    }
  }
  Type result = bindings.Translate(signature->result());
  if (caller == Level::kKernel || results.empty()) return result;
  if (!IsVoid(result)) results.insert(results.begin(), std::move(result));
  return results.size() == 1 ? results[0] : TupleType(results);
}

}  // namespace

absl::StatusOr<Type> InferCallType(Level caller, const Expr& callee,
                                   List<Expr> args,
                                   const Attributes& attributes) {
  const auto* op = callee.TryAs<Op>();
  if (op == nullptr) return InferFunctionCall(caller, callee, args);
  const OpDefinition& definition = op->definition();
  if ((caller == Level::kKernel) != IsKernelOp(definition)) {
    return Invalid(definition.name,
                   IsKernelOp(definition)
                       ? " works on buffers, so only a kernel can call it"
                       : " is a tensor op, which only a func can call");
  }
  WEFT_RETURN_IF_ERROR(CheckOperands(definition, args));
  WEFT_RETURN_IF_ERROR(CheckAttributes(definition, attributes));
  return definition.infer(OpCall(definition, args, attributes));
}

absl::StatusOr<Call> MakeCall(Level caller, Expr callee, List<Expr> args,
                              Attributes attributes) {
  WEFT_ASSIGN_OR_RETURN(Type type,
                        InferCallType(caller, callee, args, attributes));
  return Call(std::move(type), std::move(callee), args, std::move(attributes));
}

absl::StatusOr<Call> MakeOpCall(std::string_view op, List<Expr> args,
                                List<Attribute> attributes) {
  const OpDefinition* const definition = FindOp(op);
  if (definition == nullptr) return Invalid("there is no op named ", op);
  return MakeCall(Level::kGraph, Op(*definition), args, Attributes(attributes));
}

Call CallOp(std::string_view op, List<Expr> args, List<Attribute> attributes) {
  absl::StatusOr<Call> call = MakeOpCall(op, args, attributes);
  WEFT_CHECK(call.ok(), call.status().message());
  return *std::move(call);
}

Definitions ImplicitSymbols(List<Var> params) {
  absl::flat_hash_set<Var> defined;
  std::vector<Var> symbols;
  for (const Var& param : params) {
    ForEachDimensionPair(
        param.type(), param.type(), [&](const Expr& dim, const Expr&) {
          if (dim.Is<Var>() && defined.insert(dim.As<Var>()).second) {
            symbols.push_back(dim.As<Var>());
          }
        });
    defined.insert(param);
  }
  return Definitions(symbols);
}

FunctionType Signature(Level level, List<Var> params, Type result,
                       Purity purity) {
  return {level, purity, ImplicitSymbols(params), params, std::move(result)};
}

bool HasImpureCall(const Node& node) {
  return Any(node, [](const Call& call) {
    const auto* signature = call.callee().type().TryAs<FunctionType>();
    return signature != nullptr && signature->purity() == Purity::kImpure;
  });
}

}  // namespace weft
