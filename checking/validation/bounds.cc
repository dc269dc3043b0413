#include "checking/validation/bounds.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "analysis/verifier.h"
#include "checking/validation/ball.h"
#include "checking/validation/bounded_kernel.h"
#include "checking/validation/following.h"
#include "driver/symbol_bindings.h"
#include "ir/op.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "runtime/value_text.h"

namespace weft::validation {
namespace {

// They come in pairs with opposite noise, so that a value which lies at a step
// crosses it in one of them.
constexpr int kNoisyRuns = 4;

absl::StatusOr<Tensor> UniformRadii(const Tensor& tensor, double radius) {
  WEFT_ASSIGN_OR_RETURN(
      Tensor radii,
      Tensor::Allocate(StoredRadiusType(tensor.dtype()), tensor.shape()));
  for (int64_t i = 0; i < radii.size(); ++i) radii.Set(i, {.f = radius});
  return radii;
}

// Undefined if all are 0.
Tensor UnlessExact(const Tensor& radii) {
  for (int64_t i = 0; i < radii.size(); ++i) {
    if (radii.Get(i).f != 0) return radii;
  }
  return {};
}

absl::StatusOr<BoundedValue> WithUniformRadius(const Value& value,
                                               double radius) {
  BoundedValue bounded = {value, {}};
  for (const Tensor& tensor : TensorsIn(value)) {
    BoundedTensor& each = bounded.tensors.emplace_back(BoundedTensor{tensor});
    if (radius == 0) continue;
    WEFT_ASSIGN_OR_RETURN(each.radii, UniformRadii(tensor, radius));
  }
  return bounded;
}

Value Bundled(std::vector<Value> results) {
  if (results.size() == 1) return results[0];
  return TupleValue{std::move(results)};
}

// Takes apart what a kernel with radii gives: a pair if it returns anything,
// then its buffers, then their radii.
BoundedValue SplitResults(const Value& all, const Function& kernel) {
  const size_t buffers =
      std::ranges::count_if(kernel.params(), &Var::is_mutable);
  const bool returns = !IsVoid(kernel.result());
  const std::vector<Value> items = buffers > 0 || !returns
                                       ? std::get<TupleValue>(all).items
                                       : std::vector{all};
  std::vector<Value> centres;
  std::vector<Value> radii;
  if (returns) {
    centres = {std::get<TupleValue>(items[0]).items[0]};
    radii = {std::get<TupleValue>(items[0]).items[1]};
  }
  for (size_t i = items.size() - (2 * buffers); i < items.size() - buffers;
       ++i) {
    centres.push_back(items[i]);
    radii.push_back(items[i + buffers]);
  }
  BoundedValue bounded = {Bundled(centres), {}};
  for (size_t i = 0; i < centres.size(); ++i) {
    const std::vector<Tensor> own = TensorsIn(centres[i]);
    const std::vector<Tensor> own_radii = TensorsIn(radii[i]);
    for (size_t j = 0; j < own.size(); ++j)
      bounded.tensors.push_back({own[j], UnlessExact(own_radii[j])});
  }
  return bounded;
}

// Funcs pass tensors on unchanged, so a tensor's contents find its radii. Equal
// tensors share the larger of theirs.
class RadiiByContents {
 public:
  void Add(const BoundedTensor& tensor) {
    if (!tensor.radii.defined()) return;
    const auto [entry, is_new] =
        radii_.try_emplace(KeyOf(tensor.centre), tensor.radii);
    if (is_new) return;
    Tensor& shared = entry->second;
    for (int64_t i = 0; i < shared.size(); ++i) {
      if (tensor.RadiusAt(i) > std::abs(shared.Get(i).f))
        shared.Set(i, tensor.radii.Get(i));
    }
  }

  Tensor Find(const Tensor& tensor) const {
    const auto found = radii_.find(KeyOf(tensor));
    return found != radii_.end() ? found->second : Tensor();
  }

 private:
  static size_t KeyOf(const Tensor& tensor) {
    return absl::HashOf(
        tensor.dtype(), tensor.shape(),
        std::string_view(tensor.data_as<char>(), tensor.byte_size()));
  }

  absl::flat_hash_map<size_t, Tensor> radii_;
};

bool HasFloatValue(const Function& function) {
  return Any(function, [](const Expr& expr) {
    const auto* tensor = expr.type().TryAs<TensorType>();
    return tensor != nullptr
               ? !tensor->has_dtype() || IsFloat(expr.dtype())
               : expr.type().Is<ScalarType>() && IsFloat(expr.dtype());
  });
}

}  // namespace

Bounds::Bounds(const Module& lowered, const CompileOptions& options)
    : options_(options), plain_(lowered, KernelRunner::Code::kExact, options) {
  for (const auto& [name, function] : lowered.entries()) {
    if (function.is_kernel()) continue;
    Walk<Sharing::kDag>(function, [&](const Expr& expr) {
      if (const auto* load = expr.TryAs<Load>())
        types_read_.push_back(load->buffer().type());
      // The radii of an alias cannot be found from its contents.
      if (const Call* alias = AsCallOf(expr, "alias"))
        types_read_.push_back(alias->args()[0].type());
      const auto* call = expr.TryAs<Call>();
      if (call == nullptr || !call->callee().Is<Extern>()) return;
      for (const Expr& arg : call->args()) types_read_.push_back(arg.type());
    });
  }
}

absl::StatusOr<KernelRunner*> Bounds::RunnerFor(
    std::string_view name, const std::vector<bool>& has_radius) {
  const std::pair key = {std::string(name), has_radius};
  if (const auto found = bounded_.find(key); found != bounded_.end())
    return &found->second;
  Module module = WithRadii(plain_.module(), name, has_radius);
  if (const absl::Status status = Verify(module); !status.ok()) {
    return absl::InternalError(absl::StrCat(
        "the error bounds of @", name, " do not verify: ", status.message()));
  }
  return &bounded_
              .try_emplace(key, std::move(module), KernelRunner::Code::kExact,
                           options_)
              .first->second;
}

absl::StatusOr<BoundedValue> Bounds::OfKernel(std::string_view name,
                                              List<Value> args,
                                              List<Tensor> radii) {
  const Function& kernel = *plain_.module().Find(name);
  std::vector<Value> all(args.begin(), args.end());
  std::vector<bool> has_radius;
  for (size_t i = 0; i < args.size(); ++i) {
    Tensor own = radii.empty() ? Tensor() : radii[i];
    if (!own.defined() && kernel.params()[i].is_mutable()) {
      WEFT_ASSIGN_OR_RETURN(own, UniformRadii(std::get<Tensor>(args[i]), 0));
    }
    has_radius.push_back(own.defined());
    if (own.defined()) all.emplace_back(own);
  }
  const bool is_exact = std::ranges::none_of(radii, &Tensor::defined) &&
                        !HasFloatValue(kernel) && !Contains<Global>(kernel);
  if (!is_exact) {
    WEFT_ASSIGN_OR_RETURN(KernelRunner* const runner,
                          RunnerFor(name, has_radius));
    const absl::StatusOr<Value> result = runner->Run(name, all);
    if (result.ok()) return SplitResults(*result, kernel);
    if (absl::IsInternal(result.status())) return result.status();
  }
  // If the kernel runs without its radii, then rounding could steer it.
  WEFT_ASSIGN_OR_RETURN(const Value result, plain_.Run(name, args));
  return WithUniformRadius(result, is_exact ? 0 : HUGE_VAL);
}

bool Bounds::FuncMayRead(const Tensor& tensor) const {
  return std::ranges::any_of(types_read_, [&](const Type& type) {
    return SymbolBindings().Fits(tensor, type);
  });
}

absl::StatusOr<BoundedValue> Bounds::OfCall(std::string_view entry,
                                            List<Value> args,
                                            List<Tensor> held) {
  if (plain_.module().Find(entry)->is_kernel()) return OfKernel(entry, args);
  RadiiByContents known;
  const auto run_kernel = [&](std::string_view name,
                              List<Value> operands) -> absl::StatusOr<Value> {
    const Function& kernel = *plain_.module().Find(name);
    std::vector<Tensor> radii;
    for (const Value& operand : operands) {
      const auto* tensor = std::get_if<Tensor>(&operand);
      radii.push_back(tensor != nullptr ? known.Find(*tensor) : Tensor());
    }
    // Most generated kernels only fill their last buffer, which is new.
    if (IsGenerated(kernel) && !kernel.attributes().Find(kUpdatesAttribute))
      radii.back() = Tensor();
    WEFT_ASSIGN_OR_RETURN(BoundedValue result, OfKernel(name, operands, radii));
    if (std::holds_alternative<Tensor>(result.centre)) {
      WEFT_ASSIGN_OR_RETURN(result.tensors[0], Follow(result.tensors[0], held));
      result.centre = result.tensors[0].centre;
    }
    const size_t scalars =
        result.tensors.size() -
        std::ranges::count_if(kernel.params(), &Var::is_mutable);
    for (size_t i = 0; i < result.tensors.size(); ++i) {
      const BoundedTensor& each = result.tensors[i];
      if (each.radii.defined() && (i < scalars || FuncMayRead(each.centre)))
        return absl::AbortedError("");
      known.Add(each);
    }
    return result.centre;
  };
  WEFT_ASSIGN_OR_RETURN(const Value result,
                        RunFuncs(plain_.module(), entry, args, run_kernel));
  BoundedValue bounded = {result, {}};
  for (const Tensor& tensor : TensorsIn(result))
    bounded.tensors.push_back({tensor, known.Find(tensor)});
  return bounded;
}

absl::StatusOr<Value> Bounds::RunWithNoise(std::string_view entry,
                                           List<Value> args, int run) {
  std::mt19937 random(run / 2);
  const auto run_kernel = [&](std::string_view name,
                              List<Value> operands) -> absl::StatusOr<Value> {
    WEFT_ASSIGN_OR_RETURN(BoundedValue result, OfKernel(name, operands));
    for (BoundedTensor& each : result.tensors) {
      if (!each.radii.defined()) continue;
      if (!IsFloat(each.centre.dtype()) ||
          !IsVoid(plain_.module().Find(name)->result()))
        return absl::AbortedError("");
      for (int64_t i = 0; i < each.centre.size(); ++i) {
        if (std::isinf(each.RadiusAt(i))) return absl::AbortedError("");
        const double sign = (random() + run) % 2 == 0 ? 1 : -1;
        each.centre.Set(
            i, {.f = each.centre.Get(i).f + (sign * each.RadiusAt(i))});
      }
    }
    return result.centre;
  };
  return RunFuncs(plain_.module(), entry, args, run_kernel);
}

absl::StatusOr<BoundedValue> Bounds::Measure(std::string_view entry,
                                             List<Value> args,
                                             const Value& expected) {
  BoundedValue measured = {expected, {}};
  for (const Tensor& tensor : TensorsIn(expected)) {
    WEFT_ASSIGN_OR_RETURN(const Tensor radii, UniformRadii(tensor, 0));
    measured.tensors.push_back({tensor, radii});
  }
  for (int run = 0; run < kNoisyRuns; ++run) {
    WEFT_ASSIGN_OR_RETURN(const Value result, RunWithNoise(entry, args, run));
    if (FormatValueType(result) != FormatValueType(expected))
      return absl::AbortedError("");
    const std::vector<Tensor> moved = TensorsIn(result);
    for (size_t t = 0; t < moved.size(); ++t) {
      BoundedTensor& each = measured.tensors[t];
      for (int64_t i = 0; i < moved[t].size(); ++i) {
        const double distance =
            Distance(moved[t].dtype(), moved[t].Get(i), each.centre.Get(i));
        each.radii.Set(i, {.f = std::max(each.RadiusAt(i), 2 * distance)});
      }
    }
  }
  return measured;
}

bool HasFloats(const Module& module) {
  return std::ranges::any_of(module.entries(), HasFloatValue,
                             &Module::Entry::function);
}

}  // namespace weft::validation
