#include "transforms/fuse/fuse_rows.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/fuse/row_stage.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/primitives/buffers.h"

namespace weft {
namespace {

constexpr size_t kMaxStages = 16;
// Register tiles of four, six or eight rows divide it.
constexpr int64_t kRowsPerProduct = 24;
// Enough for the processor to overlap the folds of different rows.
constexpr int64_t kRowsPerStatistic = 4;

// Last first.
struct Chain {
  bool Has(RowStage::Kind kind) const {
    return std::ranges::count(stages, kind, &RowStage::kind) > 0;
  }

  std::vector<RowStage> stages;
  std::vector<size_t> positions;
};

// A tensor that is fused away is not allocated, which would have checked this.
bool HasKnownWidth(const RowStage& stage) {
  return AsInt(stage.dims().back()) >= 0 ||
         Any(stage.body, [&](const Load& load) {
           return std::ranges::any_of(
               DimsOf(load.buffer()), [&](const Expr& dim) {
                 return SameDimension(dim, stage.dims().back());
               });
         });
}

class ChainBuilder {
 public:
  explicit ChainBuilder(const Chain& chain)
      : stages_(chain.stages.rbegin(), chain.stages.rend()),
        dims_(stages_.back().dims()),
        out_("out", stages_.back().result.type(), VarKind::kMutable),
        row_axis_(dims_.size() - 2) {
    while (row_axis_ > 0 && AsInt(dims_[row_axis_]) == 1) --row_axis_;
    const int64_t most = chain.Has(RowStage::Kind::kProduct)
                             ? kRowsPerProduct
                             : kRowsPerStatistic;
    rows_ =
        std::clamp<int64_t>(AsInt(dims_[row_axis_]).value_or(most), 1, most);
    for (size_t axis = 0; axis <= row_axis_; ++axis)
      outer_.push_back(IndexVar(axis == row_axis_ ? "block" : "batch"));
  }

  const Var& out() const { return out_; }

  Stmt Build() {
    std::vector<Stmt> stmts;
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (i + 1 < stages_.size()) GiveBuffer(i, stmts);
      stmts.push_back(NestOf(stages_[i]));
    }
    Stmt nest = Sequence(stmts);
    for (size_t axis = row_axis_ + 1; axis-- > 0;) {
      nest = For(outer_[axis],
                 axis == row_axis_ ? CeilDiv(dims_[axis], rows_) : dims_[axis],
                 std::move(nest), ForKind::kParallel);
    }
    return nest;
  }

 private:
  // A map overwrites an operand that nothing reads later.
  void GiveBuffer(size_t position, std::vector<Stmt>& stmts) {
    const RowStage& stage = stages_[position];
    for (const auto& [value, buffer] : buffers_) {
      const auto reads = [&](const RowStage& each) {
        return Uses(each.body, value);
      };
      if (reads(stage) && stage.ReadsOwnElementOf(value) &&
          std::ranges::none_of(List<RowStage>(stages_).subspan(position + 1),
                               reads)) {
        buffers_.emplace_back(stage.result, Var(buffer));
        return;
      }
    }
    const Var buffer(
        "rows",
        TensorType(stage.result.dtype(), {Index(rows_), stage.dims().back()}),
        VarKind::kMutable);
    buffers_.emplace_back(stage.result, buffer);
    stmts.push_back(Alloc(buffer));
  }

  Stmt NestOf(const RowStage& stage) const {
    const Var row = IndexVar("row");
    const Expr first = outer_.back() * rows_;
    std::vector<Replacement> replacements = {{stages_.back().result, out_}};
    for (size_t axis = 0; axis <= row_axis_; ++axis) {
      if (stage.indices[axis].Is<Var>())
        replacements.emplace_back(
            stage.indices[axis].As<Var>(),
            axis == row_axis_ ? first + row : Expr(outer_[axis]));
    }
    Stmt nest = stage.body;
    for (const auto& [value, buffer] : buffers_) {
      nest = RedirectAccesses(std::move(nest), value, buffer,
                              [&](List<Expr> indices) {
                                return std::vector<Expr>{row, indices.back()};
                              });
    }
    nest = Substitute(std::move(nest), replacements);
    if (const auto* column = stage.indices.back().TryAs<Var>())
      nest = For(*column, stage.dims().back(), std::move(nest),
                 ForKind::kParallel);
    return For(row, Min(rows_, dims_[row_axis_] - first), std::move(nest),
               ForKind::kParallel);
  }

  std::vector<RowStage> stages_;
  List<Expr> dims_;
  Var out_;
  size_t row_axis_;
  int64_t rows_ = 1;
  std::vector<Var> outer_;
  std::vector<std::pair<Var, Var>> buffers_;  // For each value but the last.
};

class RowFuser {
 public:
  RowFuser(const Function& function, const Module& module,
           PrivateFunctions& kernels)
      : uses_(function),
        constants_(function),
        module_(module),
        kernels_(kernels) {}

  Stmt Fuse(Seq seq) {
    std::vector<Stmt> stmts(seq.stmts().begin(), seq.stmts().end());
    bool changed = false;
    for (const Chain& chain : FindChains(stmts)) {
      if (chain.stages.size() == 1 || !chain.Has(RowStage::Kind::kStatistic))
        continue;
      Let last = stmts[chain.positions[0]].As<Let>();
      last.set_value(WithSpan(Merge(chain), last.value().span()));
      for (const size_t position : chain.positions) stmts[position] = Stmt();
      stmts[chain.positions[0]] = std::move(last);
      changed = true;
    }
    return changed ? Sequence(stmts) : std::move(seq);
  }

 private:
  // Goes backwards, so that all of a value's users are placed before it is.
  std::vector<Chain> FindChains(List<Stmt> stmts) const {
    struct Demand {
      size_t chain = 0;
      int uses = 0;  // By that chain, along its rows.
    };
    std::vector<Chain> chains;
    absl::flat_hash_map<Expr, Demand> demands;
    for (size_t i = stmts.size(); i-- > 0;) {
      std::optional<RowStage> stage = RowStage::Of(stmts[i], module_);
      if (!stage || constants_.Contains(stage->result)) continue;
      auto [chain, uses] = demands[stage->result];
      if (uses == 0 || uses != uses_.Of(stage->result) ||
          chains[chain].stages.size() == kMaxStages || !HasKnownWidth(*stage)) {
        chain = chains.size();
        chains.emplace_back();
      }
      for (const Expr& arg : stmts[i].As<Let>().value().As<Call>().args()) {
        if (!arg.Is<Var>() || !arg.type().Is<TensorType>() ||
            !stage->ReadsOwnRowOf(arg.As<Var>()))
          continue;
        Demand& demand = demands[arg];
        demand = {chain, demand.chain == chain ? demand.uses + 1 : 1};
      }
      chains[chain].stages.push_back(*std::move(stage));
      chains[chain].positions.push_back(i);
    }
    return chains;
  }

  Call Merge(const Chain& chain) {
    ChainBuilder builder(chain);
    Stmt nest = builder.Build();
    absl::flat_hash_map<Var, Expr> literals;
    for (const RowStage& stage : chain.stages)
      literals.insert(stage.literals.begin(), stage.literals.end());
    return kernels_.CallToFill(
        chain.Has(RowStage::Kind::kProduct) ? "rows_with_products" : "rows",
        builder.out(), std::move(nest), literals, constants_);
  }

  UseCounts uses_;
  ConstantValues constants_;
  const Module& module_;
  PrivateFunctions& kernels_;
};

}  // namespace

void FuseRows(Module& module) {
  PrivateFunctions kernels(module);
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    Function function = module.function(i);
    if (function.is_kernel() || ReusesMemory(function)) continue;
    RowFuser fuser(function, module, kernels);
    RewriteInPlace(function,
                   [&](Seq seq) { return fuser.Fuse(std::move(seq)); });
    module.function(i) = std::move(function);
  }
  KeepReachable(module, [](const Module::Entry& entry) {
    return !IsGenerated(entry.function) || !IsPrivate(entry.function);
  });
}

}  // namespace weft
