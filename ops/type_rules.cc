#include "ops/type_rules.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_join.h"
#include "ir/algebra/polynomial.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "runtime/tensor.h"

namespace weft {

absl::StatusOr<Type> ResultType(DType dtype, List<Expr> dims) {
  if (dims.size() > kMaxRank) {
    return Refuse("the result has rank ", dims.size(), "; the limit is ",
                  kMaxRank);
  }
  std::vector<Expr> canonical;
  std::vector<int64_t> numbers;
  bool overflows = false;
  for (const Expr& dim : dims) {
    const Expr& extent = canonical.emplace_back(CanonicalDimension(dim));
    if (const std::optional<int64_t> number = AsInt(extent)) {
      if (*number < 0) {
        return Refuse("the result's shape ", FormatDims(dims),
                      " has a negative dimension");
      }
      numbers.push_back(*number);
    } else {
      // Arithmetic on numbers alone stays unfolded only if it overflows.
      overflows |= !Any(extent, [](const Node& n) { return n.Is<Var>(); });
    }
  }
  if (overflows || !CheckedByteSize(dtype, numbers).ok()) {
    return Refuse("the result, ", DTypeName(dtype), FormatDims(canonical),
                  ", is too large: the limit is ", kMaxTensorBytes >> 30,
                  " GiB");
  }
  return TensorType(dtype, canonical);
}

absl::Status CheckDomain(DType dtype, Domain domain) {
  const auto need = [&](bool holds, std::string_view what) {
    return holds ? absl::OkStatus()
                 : Refuse("expected ", what, ", but got ", DTypeName(dtype));
  };
  switch (domain) {
    case Domain::kNumbers:
      return need(dtype != DType::kBool, "numbers");
    case Domain::kIntegers:
      return need(IsInteger(dtype) && dtype != DType::kIndex, "sized integers");
    case Domain::kFloats:
      return need(IsFloat(dtype), "floats");
    case Domain::kBools:
      return need(dtype == DType::kBool, "bools");
    case Domain::kAny:
      break;
  }
  return absl::OkStatus();
}

absl::StatusOr<DType> CommonDType(const OpCall& call, Domain domain,
                                  size_t first) {
  const DType dtype = call.dtype(first);
  for (const Expr& arg : call.args().subspan(first)) {
    if (arg.dtype() != dtype) {
      return Refuse("the operands have different dtypes, ", DTypeName(dtype),
                    " and ", DTypeName(arg.dtype()));
    }
  }
  WEFT_RETURN_IF_ERROR(CheckDomain(dtype, domain));
  return dtype;
}

absl::Status CheckOperand(const OpCall& call, size_t arg, DType dtype,
                          List<Expr> dims) {
  const auto fits = [](const Expr& wanted, const Expr& given) {
    return !wanted || SameDimension(wanted, given);
  };
  if (call.dtype(arg) == dtype &&
      std::ranges::equal(dims, call.dims(arg), fits))
    return absl::OkStatus();
  return Refuse("the operand `", call.op().operands[arg].name, "` must be ",
                Print(TensorType(dtype, dims)), ", but is ",
                Print(call.args()[arg].type()));
}

absl::StatusOr<DType> ProductDType(const OpCall& call) {
  if (!call.Find("to")) return CommonDType(call, Domain::kNumbers);
  const Type to = call.TypeArgument("to");
  if (!to.Is<ScalarType>() || to.lanes() != 1 || !IsInteger(to.dtype()))
    return Refuse("`to` must be an integer dtype, but is ", Print(to));
  for (const Expr& arg : call.args())
    WEFT_RETURN_IF_ERROR(CheckDomain(arg.dtype(), Domain::kIntegers));
  return to.dtype();
}

absl::Status CheckSameDimension(const Expr& a, const Expr& b,
                                std::string_view what) {
  if (SameDimension(a, b)) return absl::OkStatus();
  return Refuse(what,
                AsInt(a) && AsInt(b) ? " differ: " : " may differ: ", Print(a),
                " and ", Print(b));
}

absl::StatusOr<std::vector<Expr>> BroadcastDims(List<Expr> a, List<Expr> b) {
  const List<Expr> longer = a.size() >= b.size() ? a : b;
  const List<Expr> shorter = a.size() >= b.size() ? b : a;
  std::vector<Expr> dims(longer.begin(), longer.end());
  for (size_t i = 0; i < shorter.size(); ++i) {
    Expr& dim = dims[longer.size() - shorter.size() + i];
    if (AsInt(dim) == 1) {
      dim = shorter[i];
    } else if (AsInt(shorter[i]) != 1) {
      const absl::Status same =
          CheckSameDimension(dim, shorter[i], "dimensions");
      if (!same.ok()) {
        return Refuse("cannot broadcast ", FormatDims(a), " with ",
                      FormatDims(b), ": ", std::string(same.message()));
      }
    }
  }
  return dims;
}

absl::StatusOr<size_t> ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    return Refuse("there is no axis ", axis, " in a tensor of rank ", rank);
  }
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

absl::StatusOr<std::vector<int64_t>> ResolveAxes(List<int64_t> axes,
                                                 size_t rank) {
  std::vector<int64_t> resolved;
  std::vector<bool> seen(rank);
  for (const int64_t given : axes) {
    WEFT_ASSIGN_OR_RETURN(const size_t axis, ResolveAxis(given, rank));
    if (seen[axis]) return Refuse("axis ", axis, " is listed twice");
    seen[axis] = true;
    resolved.push_back(static_cast<int64_t>(axis));
  }
  return resolved;
}

int64_t PermutedAxis(int64_t axis, List<int64_t> order) {
  if (axis < 0) axis += std::ssize(order);
  return std::ranges::find(order, axis) - order.begin();
}

Attributes PermuteAxisAttribute(const OpCall& call, List<int64_t> order) {
  return call.attributes().With("axis",
                                Index(PermutedAxis(call.Int("axis"), order)));
}

Attributes PermuteAxesAttribute(const OpCall& call, List<int64_t> order) {
  std::vector<int64_t> axes = call.Ints("axes");
  for (int64_t& axis : axes) axis = PermutedAxis(axis, order);
  return call.attributes().With("axes", Shape::Of(axes));
}

std::string FormatDims(List<Expr> dims) {
  const auto append = [](std::string* out, const Expr& dim) {
    out->append(Print(dim));
  };
  return absl::StrCat("[", absl::StrJoin(dims, ", ", append), "]");
}

}  // namespace weft
