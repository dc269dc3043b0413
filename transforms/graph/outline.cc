#include "transforms/graph/outline.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/free_variables.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/graph/name_dimensions.h"

namespace weft {

namespace {

bool CanFailOnData(const Function& function) {
  return Any(function, [](const Node& node) {
    if (const auto* op = node.TryAs<Op>())
      return op->definition().takes_subscripts;
    return node.Is<Checked>() && Contains<Load>(node);
  });
}

bool IsListed(std::string_view attribute, const Function& kernel,
              const Expr& buffer) {
  return Any(kernel.attributes().Find(attribute), [&](const IntConst& at) {
    return std::cmp_less(at.value(), kernel.params().size()) &&
           kernel.params()[at.value()] == buffer;
  });
}

// Pairs are drawn from a sample, since their order in a product is not known
// here.
bool IsMild(const Expr& value) {
  constexpr int64_t kMostSamples = 1 << 14;
  // Beyond this share, the slow form costs more than the fast one saves.
  constexpr double kMostLargePairs = 0.008;
  if (!value.Is<Constant>() || value.dtype() != DType::kI8) return false;
  const Tensor& weights = value.As<Constant>().tensor();
  const int64_t step = (weights.size() / kMostSamples) | 1;
  std::array<double, 256> counts = {};
  double samples = 0;
  for (int64_t i = 0; i < weights.size(); i += step, ++samples)
    ++counts[weights.data_as<int8_t>()[i] + 128];
  double large = 0;
  for (int a = -128; a < 128; ++a) {
    for (int b = -128; b < 128; ++b)
      large += std::abs(a + b) > 128 ? counts[a + 128] * counts[b + 128] : 0;
  }
  return large < kMostLargePairs * samples * samples;
}

Expr ValueIn(const absl::flat_hash_map<Var, Expr>& values, const Expr& expr) {
  const auto found =
      expr.Is<Var>() ? values.find(expr.As<Var>()) : values.end();
  return found != values.end() ? found->second : expr;
}

}  // namespace

bool IsMildParameter(const Function& kernel, const Expr& buffer) {
  return IsListed(kMildAttribute, kernel, buffer);
}

bool IsConstantParameter(const Function& kernel, const Expr& buffer) {
  return IsListed(kConstantsAttribute, kernel, buffer);
}

Attributes WithConstantParameter(const Attributes& attributes,
                                 size_t position) {
  std::vector<int64_t> positions;
  Walk(attributes.Find(kConstantsAttribute), [&](const IntConst& at) {
    if (std::cmp_not_equal(at.value(), position))
      positions.push_back(at.value());
  });
  positions.push_back(static_cast<int64_t>(position));
  std::ranges::sort(positions);
  return attributes.With(std::string(kConstantsAttribute),
                         Shape::Of(positions));
}

std::vector<Var> ParametersFor(const Node& code) {
  std::vector<Var> params = FreeVariables(code);
  absl::flat_hash_set<Var> met;
  absl::flat_hash_set<Var> implicit;
  for (const Var& param : params) {
    if (!param.type().Is<TensorType>()) continue;
    for (const Expr& dim : DimsOf(param)) {
      Walk<Sharing::kDag>(dim, [&](const Var& symbol) {
        if (met.insert(symbol).second && symbol == dim) implicit.insert(symbol);
      });
    }
  }
  std::erase_if(params, [&](const Var& var) { return implicit.contains(var); });
  return params;
}

std::optional<std::vector<Replacement>> BindParameters(const Function& callee,
                                                       List<Expr> args) {
  std::vector<Replacement> replacements;
  for (size_t i = 0; i < args.size(); ++i) {
    const Var& param = callee.params()[i];
    const Expr& arg = args[i];
    if (const auto* type = param.type().TryAs<TensorType>()) {
      if (!type->is_complete() || !arg.type().Is<TensorType>() ||
          !arg.type().As<TensorType>().is_complete()) {
        return std::nullopt;
      }
      for (size_t d = 0; d < type->rank(); ++d) {
        const Expr& dim = type->dims()[d];
        if (dim.Is<Var>() &&
            std::ranges::count(replacements, dim, &Replacement::first) == 0) {
          replacements.emplace_back(dim.As<Var>(), DimsOf(arg)[d]);
        }
        if (!SameDimension(Substitute(dim, replacements), DimsOf(arg)[d])) {
          return std::nullopt;
        }
      }
    }
    replacements.emplace_back(param, arg);
  }
  return replacements;
}

OutlinedCode TakeConstantsOut(Stmt code) {
  absl::flat_hash_map<Var, Expr> constants;
  OutlinedCode outlined;
  outlined.body = Rewrite(std::move(code), [&](Constant constant) -> Expr {
    if (constant.tensor().size() == 1) return constant;
    Var param("constant", constant.type());
    constants[param] = std::move(constant);
    return param;
  });
  outlined.params = ParametersFor(outlined.body);
  for (const Var& param : outlined.params) {
    const auto constant = constants.find(param);
    outlined.args.push_back(constant != constants.end() ? constant->second
                                                        : Expr(param));
  }
  return outlined;
}

Global PrivateFunctions::Add(std::string_view name, Level level,
                             List<Var> params, Type result, Stmt body,
                             const Attributes& attributes) {
  Function function(
      Signature(level, params, std::move(result)), std::move(body),
      attributes.With("private", Bool(true)).With("generated", Bool(true)));
  RewriteInPlace(function, [](const Definition& definition) {
    const Var& var = definition.var();
    const VarKind kind = var.is_mutable() ? VarKind::kMutable : VarKind::kPlain;
    return WithSpan(Var(var.name(), var.type(), kind), var.span());
  });
  // Its errors must name its own place in the source.
  if (CanFailOnData(function)) return module_.Add(name, std::move(function));
  const auto [entry, is_new] = added_.try_emplace(function);
  if (is_new) entry->second = module_.Add(name, std::move(function));
  return entry->second;
}

Call PrivateFunctions::CallToFill(
    std::string_view name, const Var& out, Stmt body,
    const absl::flat_hash_map<Var, Expr>& literals,
    const ConstantValues& constants) {
  NamedDimensions named = NameDimensions(std::move(body), out);
  // The result comes last, and the operands' symbols may be needed before it.
  std::vector<Expr> used;
  for (const Var& var : FreeVariables(named.code)) {
    if (var != named.out) used.push_back(var);
  }
  used.push_back(named.out);
  const std::vector<Var> params = ParametersFor(Tuple(used));
  std::vector<Expr> args;
  Attributes attributes;
  std::vector<int64_t> mild;
  for (const Var& param : params) {
    if (param == named.out) {
      args.push_back(CallOp("empty", {TypeValue(out.type())}));
      continue;
    }
    args.push_back(ValueIn(literals, ValueIn(named.originals, param)));
    if (constants.Contains(args.back()))
      attributes = WithConstantParameter(attributes, args.size() - 1);
    if (IsMild(args.back())) mild.push_back(std::ssize(args) - 1);
  }
  if (!mild.empty())
    attributes = attributes.With(std::string(kMildAttribute), Shape::Of(mild));
  return Call(out.type(),
              Add(name, Level::kKernel, params, VoidType(),
                  std::move(named.code), attributes),
              args);
}

}  // namespace weft
