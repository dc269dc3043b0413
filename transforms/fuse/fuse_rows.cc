#include "transforms/fuse/fuse_rows.h"

#include <algorithm>
#include <optional>
#include <ranges>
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
#include "transforms/fuse/producer.h"
#include "transforms/fuse/row_stage.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

constexpr size_t kMaxStages = 16;
// Register tiles of four, six or eight rows divide it.
constexpr int64_t kRowsPerProduct = 24;
// Enough for the processor to overlap the folds of different rows.
constexpr int64_t kRowsPerStatistic = 4;
// With fewer elements, a matrix is read in less time than threads take to
// start.
constexpr int64_t kLongMatrix = 1 << 14;

// The stages that are to become one kernel, with the last one first.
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
        out_("out", stages_.back().result.type(), VarKind::kMutable) {
    const List<Expr> dims = stages_.back().dims();
    size_t row_axis = dims.size() - 2;
    while (row_axis > 0 && AsInt(dims[row_axis]) == 1) --row_axis;
    const int64_t most = chain.Has(RowStage::Kind::kProduct)
                             ? kRowsPerProduct
                             : kRowsPerStatistic;
    for (size_t axis = 0; axis < row_axis; ++axis) {
      blocks_.push_back({IndexVar("batch"), dims[axis]});
      region_.push_back({blocks_.back().var, Index(1), 1});
    }
    const int64_t rows =
        std::clamp<int64_t>(AsInt(dims[row_axis]).value_or(most), 1, most);
    blocks_.push_back({IndexVar("block"), CeilDiv(dims[row_axis], rows)});
    const Expr first = blocks_.back().var * rows;
    region_.push_back({first, Min(rows, dims[row_axis] - first), rows});
  }

  const Var& out() const { return out_; }

  Stmt Build() {
    std::vector<Stmt> stmts;
    for (size_t i = 0; i < stages_.size(); ++i) {
      const Producer producer(LoopNest(stages_[i].loops, stages_[i].body),
                              stages_[i].result, Facts());
      if (i + 1 < stages_.size())
        AddWindow(i, producer.WindowOn(region_), stmts);
      Stmt nest = producer.Within(region_).Build();
      for (const BufferWindow& window : windows_)
        nest = window.Redirect(std::move(nest));
      // The schedule takes each stage as a nest, even one of a single element.
      stmts.push_back(nest.Is<For>() ? nest
                                     : For(IndexVar("row"), Index(1), nest,
                                           ForKind::kParallel));
    }
    Stmt nest = Substitute(Sequence(stmts), stages_.back().result, out_);
    for (const Loop& loop : std::views::reverse(blocks_))
      nest = For(loop.var, loop.extent, std::move(nest), ForKind::kParallel);
    return nest;
  }

 private:
  // A map overwrites an operand that nothing reads later.
  void AddWindow(size_t position, BufferWindow window,
                 std::vector<Stmt>& stmts) {
    const RowStage& stage = stages_[position];
    const auto dead =
        std::ranges::find_if(windows_, [&](const BufferWindow& earlier) {
          const auto reads = [&](const RowStage& each) {
            return Uses(each.body, earlier.buffer);
          };
          return reads(stage) && stage.ReadsOwnElementOf(earlier.buffer) &&
                 std::ranges::none_of(
                     List<RowStage>(stages_).subspan(position + 1), reads);
        });
    if (dead != windows_.end()) {
      window.storage = dead->storage;
    } else {
      window.storage = Var("rows", window.storage.type(), VarKind::kMutable);
      stmts.push_back(Alloc(window.storage));
    }
    windows_.push_back(std::move(window));
  }

  std::vector<RowStage> stages_;
  Var out_;
  // One iteration of these loops computes this region of every stage.
  std::vector<Loop> blocks_;
  Region region_;
  std::vector<BufferWindow> windows_;  // For each stage but the last.
};

// Whether a product reads a long matrix even when `rows` is 1, as in a
// decoder's step.
bool ReadsLongMatrix(const Chain& chain, const Expr& rows) {
  return std::ranges::any_of(chain.stages, [&](const RowStage& stage) {
    return stage.kind == RowStage::Kind::kProduct &&
           Any(stage.body, [&](const Reduce& sum) {
             Expr elements = sum.axes()[0].end() * stage.dims().back();
             if (rows.Is<Var>())
               elements = Substitute(elements, rows.As<Var>(), Index(1));
             return AsInt(CanonicalDimension(elements)).value_or(kLongMatrix) >=
                    kLongMatrix;
           });
  });
}

// Each stage whole, after the one before. One row makes too few blocks for the
// threads, and the heads that share their keys would each read them.
Stmt OneAfterAnother(const Chain& chain, const Var& out) {
  std::vector<Stmt> stmts;
  std::vector<Replacement> buffers = {{chain.stages[0].result, out}};
  for (const RowStage& stage : std::views::reverse(chain.stages)) {
    if (stage.result != chain.stages[0].result) {
      const Var whole("whole", stage.result.type(), VarKind::kMutable);
      buffers.emplace_back(stage.result, whole);
      stmts.push_back(Alloc(whole));
    }
    stmts.push_back(
        Scope(LoopNest(stage.loops, Substitute(stage.body, buffers)).Build()));
  }
  return Sequence(stmts);
}

class RowFuser {
 public:
  RowFuser(const Function& function, const Module& module,
           PrivateFunctions& kernels, bool whole)
      : whole_(whole),
        uses_(function),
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
      int uses = 0;  // How often that chain reads the value along its own rows.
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
    Stmt nest =
        whole_ ? OneAfterAnother(chain, builder.out()) : builder.Build();
    const Expr& rows = DimsOf(builder.out()).last(2)[0];
    if (!whole_ && (rows.Is<Var>() || AsInt(rows) == 1) &&
        ReadsLongMatrix(chain, rows)) {
      const Stmt whole = OneAfterAnother(chain, builder.out());
      nest = rows.Is<Var>()
                 ? If(Eq(rows, 1),
                      Instantiate(whole, {{rows.As<Var>(), Index(1)}}), nest)
                 : whole;
    }
    absl::flat_hash_map<Var, Expr> literals;
    for (const RowStage& stage : chain.stages)
      literals.insert(stage.literals.begin(), stage.literals.end());
    return kernels_.CallToFill(
        chain.Has(RowStage::Kind::kProduct) ? "rows_with_products" : "rows",
        builder.out(), std::move(nest), literals, constants_);
  }

  bool whole_;
  UseCounts uses_;
  ConstantValues constants_;
  const Module& module_;
  PrivateFunctions& kernels_;
};

}  // namespace

void FuseRows(Module& module, bool whole) {
  PrivateFunctions kernels(module);
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    Function function = module.function(i);
    if (function.is_kernel() || ReusesMemory(function)) continue;
    RowFuser fuser(function, module, kernels, whole);
    RewriteInPlace(function,
                   [&](Seq seq) { return fuser.Fuse(std::move(seq)); });
    module.function(i) = std::move(function);
  }
  KeepReachable(module, [](const Module::Entry& entry) {
    return !IsGenerated(entry.function) || !IsPrivate(entry.function);
  });
}

}  // namespace weft
