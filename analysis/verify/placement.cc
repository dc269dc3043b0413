#include "analysis/verify/placement.h"

#include <algorithm>
#include <string_view>

#include "ir/op.h"
#include "ir/stack.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"

namespace weft::verify {
namespace {

template <class... Pieces>
[[gnu::noinline, gnu::cold]] absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

template <class... Kinds>
bool IsAnyOf(const Node& node) {
  return (node.Is<Kinds>() || ...);
}

bool IsPlainScalar(const Type& type) {
  return type.IsScalar(type.dtype()) || IsOpaque(type, Opaque::kHandle);
}

// Whether `type` passes `test`, or is a tuple of types that do, at any depth.
bool AllLeaves(const Type& type, bool (*test)(const Type&)) {
  const auto* tuple = type.TryAs<TupleType>();
  if (tuple == nullptr) return test(type);
  return std::ranges::all_of(tuple->items(), [&](const Type& item) {
    return WithStack([&] { return AllLeaves(item, test); });
  });
}

bool IsKernelValue(const Type& type) {
  return AllLeaves(type, [](const Type& leaf) {
    return leaf.Is<ScalarType>() || IsOpaque(leaf, Opaque::kHandle);
  });
}

bool IsFuncValue(const Type& type) {
  return AllLeaves(type, [](const Type& leaf) {
    return leaf.lanes() == 1 && !IsOpaque(leaf, Opaque::kLabel);
  });
}

bool IsBuffer(const Type& type) {
  return type.Is<TensorType>() && type.As<TensorType>().is_complete();
}

bool IsKernel(const Expr& callee) {
  return callee.Is<Global>() &&
         callee.As<Global>().signature().level() == Level::kKernel;
}

bool IsValue(const Type& type, Level level) {
  if (level != Level::kKernel) return IsFuncValue(type);
  return type.Is<ScalarType>() || IsKernelValue(type);
}

absl::Status CheckValueType(std::string_view what, const Type& type,
                            Level level) {
  if (IsValue(type, level)) return absl::OkStatus();
  return Invalid(what, " is ", Print(type),
                 level == Level::kKernel
                     ? ", but a kernel's values are scalars, vectors, handles "
                       "and tuples of those"
                     : ", but a func's values include no vectors or labels");
}

absl::Status CheckStatement(const Node& parent, const Stmt& stmt,
                            const Place& place, Level level) {
  if (stmt.Is<Seq>() || stmt.kind() >= Kind::kFirstRegistered) {
    return absl::OkStatus();
  }
  const auto refuse_in = [&](std::string_view holder) {
    return Invalid(holder, " cannot hold this ", stmt.info().name,
                   " statement");
  };
  if (level == Level::kKernel) {
    if (IsAnyOf<MatchCast, Dataflow>(stmt)) return refuse_in("a kernel");
    if (place.holder == Place::Holder::kBlock && !stmt.Is<Let>()) {
      return refuse_in("a block expression in a kernel");
    }
  } else if (!IsAnyOf<Let, MatchCast, Evaluate, Assert>(stmt)) {
    if (!IsAnyOf<Dataflow, If, Scope, Annotate, Return>(stmt)) {
      return refuse_in("a func");
    }
    if (place.holder == Place::Holder::kDataflow) {
      return refuse_in("a dataflow block");
    }
  }
  if (stmt.Is<Return>() && place.in_block_expression) {
    return Invalid("cannot return from inside a block expression");
  }
  if (stmt.Is<Return>() && place.in_special_loop) {
    return Invalid("cannot return from inside a loop that is not serial");
  }
  if (IsAnyOf<Jump, Branch>(stmt) && !IsAnyOf<Branch, BasicBlock>(parent) &&
      (place.holder != Place::Holder::kBasicBlock ||
       &stmt != &parent.children().back())) {
    return Invalid("a jump must be the last statement of a basic block");
  }
  return absl::OkStatus();
}

absl::Status CheckCallee(const Call& call, const Place& place,
                         const Function& function) {
  const Expr& callee = call.callee();
  const auto* signature = callee.type().TryAs<FunctionType>();
  if (signature == nullptr) {
    return absl::OkStatus();  // The type rule's concern.
  }
  if (signature->purity() == Purity::kImpure) {
    if (place.in_dataflow) {
      return Invalid("a dataflow block cannot call an impure function");
    }
    if (function.purity() == Purity::kPure) {
      return Invalid("only an impure function can call an impure function");
    }
  }
  if (!function.is_kernel()) {
    if (!IsKernel(callee) || AllLeaves(signature->result(), IsPlainScalar)) {
      return absl::OkStatus();
    }
    return Invalid("a func cannot call a kernel that returns ",
                   Print(signature->result()));
  }
  if (!IsKernel(callee) && !callee.Is<Extern>()) {
    return Invalid("a kernel calls only kernels and external functions");
  }
  for (size_t i = 0;
       i < std::min(call.args().size(), signature->params().size()); ++i) {
    const Var& param = signature->params()[i];
    const auto* arg = call.args()[i].TryAs<Var>();
    if (param.is_mutable() && (arg == nullptr || !arg->is_mutable())) {
      return Invalid("the argument for `", param.name(),
                     "` must be a mutable buffer");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckExternSignature(const Extern& function) {
  const auto check = [&](const Type& type) {
    if (type.lanes() == 1 && !type.Is<FunctionType>() &&
        !IsOpaque(type, Opaque::kLabel) &&
        (!type.Is<TupleType>() || IsVoid(type))) {
      return absl::OkStatus();
    }
    return Invalid("the external function ", function.name(),
                   " cannot take or return ", Print(type));
  };
  for (const Var& param : function.signature().params()) {
    WEFT_RETURN_IF_ERROR(check(param.type()));
  }
  return check(function.signature().result());
}

// Whether a kernel may name a buffer in this slot, or a label.
bool HoldsName(const Node& parent, size_t child) {
  return child == 0 &&
         IsAnyOf<Load, Store, Prefetch, View, Free, Jump, BasicBlock>(parent);
}

absl::Status CheckExpression(const Node& parent, size_t child,
                             const Place& place, const Function& function) {
  const Expr& expr = parent.children()[child].As<Expr>();
  const auto* call = parent.TryAs<Call>();
  const bool is_callee = call != nullptr && child == 0;
  if (expr.Is<Op>() && !is_callee) {
    return Invalid("the op ", expr.As<Op>().definition().name,
                   " can only be called");
  }
  if (IsKernel(expr) && !is_callee) {
    return Invalid("the kernel @", expr.As<Global>().name(),
                   " can only be called");
  }
  if (expr.Is<Call>() && expr.As<Call>().op() != nullptr &&
      function.is_kernel() && IsVoid(expr.type()) && !parent.Is<Evaluate>()) {
    return Invalid(expr.As<Call>().op()->name,
                   " gives no value, and must be a statement");
  }
  if (expr.Is<Extern>()) {
    WEFT_RETURN_IF_ERROR(CheckExternSignature(expr.As<Extern>()));
  }
  if (is_callee) WEFT_RETURN_IF_ERROR(CheckCallee(*call, place, function));
  const auto refuse_in = [&](std::string_view holder) {
    return Invalid(holder, " cannot hold this ", expr.info().name,
                   " expression");
  };
  if (!function.is_kernel()) {
    if (IsAnyOf<Reduce, Checked>(expr)) return refuse_in("a func");
    if (expr.Is<Function>() && expr.As<Function>().is_kernel()) {
      return Invalid("a kernel must be defined at the top of the module");
    }
  } else {
    if (IsAnyOf<Constant, Shape, TypeValue, Function>(expr)) {
      return refuse_in("a kernel");
    }
    const bool is_argument = call != nullptr && !is_callee;
    if (is_callee || (expr.Is<Var>() && HoldsName(parent, child)) ||
        (is_argument && expr.Is<Var>() && IsBuffer(expr.type())) ||
        (is_argument && expr.Is<String>() && call->callee().Is<Extern>())) {
      return absl::OkStatus();
    }
    const auto* conditional = expr.TryAs<Conditional>();
    if (conditional != nullptr && !IsKernelValue(expr.type())) {
      return Invalid("the arms of `if` must be values of one type, but are ",
                     Print(conditional->if_true().type()), " and ",
                     Print(conditional->if_false().type()));
    }
  }
  return CheckValueType("this", expr.type(), function.level());
}

}  // namespace

absl::Status CheckDefinition(const Node& parent, const Var& var,
                             const Place& place, Level level) {
  const auto name = [&] { return absl::StrCat("`", var.name(), "`"); };
  const Type& type = var.type();
  if (var.var_kind() == VarKind::kDataflow &&
      (place.holder != Place::Holder::kDataflow || !parent.Is<Stmt>())) {
    return Invalid("the dataflow variable ", name(),
                   " must be bound directly in a dataflow block");
  }
  const bool is_kernel_parameter =
      parent.Is<Function>() && level == Level::kKernel;
  const bool may_be_buffer =
      is_kernel_parameter ||
      IsAnyOf<Alloc, Realize, View, FunctionType>(parent);
  if (var.is_mutable() && !(may_be_buffer && type.Is<TensorType>())) {
    return Invalid(name(), " cannot be `mut`: only a kernel's buffers can");
  }
  if (is_kernel_parameter && !IsPlainScalar(type) && !IsBuffer(type)) {
    return Invalid(
        "a kernel's parameter is a scalar, a handle, or a buffer with a dtype "
        "and all its dimensions, but ",
        name(), " is ", Print(type));
  }
  // A list of definitions holds symbols or labels, which their owner checks.
  if (may_be_buffer || parent.Is<Definitions>() || IsValue(type, level)) {
    return absl::OkStatus();
  }
  return CheckValueType(name(), type, level);
}

absl::Status CheckPlacement(const Node& parent, size_t child,
                            const Place& place, const Function& function) {
  const Node& node = parent.children()[child];
  if (parent.Is<Function>() && node.Is<Type>()) {
    return CheckValueType("the result", node.As<Type>(), function.level());
  }
  if (place.is_description) {
    if (!IsAnyOf<Call, Function, Block, Reduce, Op>(node)) {
      return absl::OkStatus();
    }
    return Invalid("a type or an attribute cannot hold this ", node.info().name,
                   " expression");
  }
  if (node.Is<Stmt>()) {
    return CheckStatement(parent, node.As<Stmt>(), place, function.level());
  }
  if (node.Is<Expr>()) return CheckExpression(parent, child, place, function);
  return absl::OkStatus();
}

}  // namespace weft::verify
