#include "transforms/fuse/bands.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/fuse/producer.h"
#include "transforms/loop/primitives/buffers.h"

namespace weft {
namespace {

// Each band reads all the weights, so it must have rows enough to repay that.
// Register tiles of four, six or eight rows divide it.
constexpr int64_t kLeastRows = 96;
// Neighbouring bands both compute the lines where their windows overlap.
constexpr int64_t kLinesPerRepeatedLine = 32;
// Fewer bands hardly overflow the cache.
constexpr int64_t kLeastBands = 8;
// With fewer, an uneven share would cost more than the cache saves.
constexpr int64_t kLeastBandsPerThread = 12;

Reach ReachOf(List<Layer> chain, size_t layer) {
  return chain[layer].ReachInto(chain[layer - 1].call.result).value();
}

// How many lines of the last layer make a band.
Expr BandHeight(List<Layer> chain, const TargetDescription& target) {
  Expr bytes = Index(0);
  int64_t least = 1;
  // For one line of the last layer, the one at hand has `stride` new lines and
  // repeats `overlap`.
  int64_t stride = 1;
  int64_t overlap = 0;
  for (size_t i = chain.size() - 1; i > 0; --i) {
    const Reach reach = ReachOf(chain, i);
    stride *= reach.stride;
    overlap = (overlap * reach.stride) + reach.span - reach.stride;
    least = std::max(least, kLinesPerRepeatedLine * overlap / stride);
    const Layer& producer = chain[i - 1];
    bytes = std::move(bytes) + (producer.LineSize() * stride *
                                ByteWidth(producer.call.result.dtype()));
  }
  const Expr fitting = FloorDiv(Index(target.l2_bytes / 2), Max(bytes, 1));
  const List<Loop> inner = chain.back().inner;
  if (inner.size() == 1)
    return CeilDiv(Max(fitting - (kLeastRows - 1), least), kLeastRows) *
           kLeastRows;
  return Max(Max(fitting, least),
             CeilDiv(Index(kLeastRows), Max(inner[0].extent, 1)));
}

class BandBuilder {
 public:
  BandBuilder(List<Layer> chain, const Var& out) : chain_(chain), out_(out) {}

  Stmt Build(const Expr& band_height) {
    for (const Layer& layer : chain_)
      stmts_.insert(stmts_.end(), layer.call.checks.begin(),
                    layer.call.checks.end());
    const Layer& last = chain_.back();
    const Expr& batch = last.image.extent;
    const Expr& lines = last.line.extent;
    const Expr threads = Bind("threads", ThreadCount());
    const Expr height = Bind("height", band_height);
    const Expr is_cut =
        Bind("is_cut", Ge(batch * CeilDiv(lines, height),
                          Select(Eq(threads, 1), Index(kLeastBands),
                                 threads * kLeastBandsPerThread)));
    const Expr most = Bind("most", Select(is_cut, height, lines));
    const Expr bands =
        Bind("bands", Max(Select(is_cut, CeilDiv(lines, height), Index(1)), 1));
    const Expr tasks =
        Bind("tasks", Max(Select(is_cut, batch * bands, Index(1)), 0));
    images_ = {Index(0), Index(1)};
    if (AsInt(batch) != 1)
      images_.count = Bind("images", Max(Select(is_cut, Index(1), batch), 0));
    std::vector<Stmt> stmts = std::exchange(stmts_, {});

    const Var task = IndexVar("task");
    if (AsInt(batch) != 1) images_.first = Bind("image", FloorDiv(task, bands));
    const Expr first = Bind("first", FloorMod(task, bands) * most);
    band_ = {first, Bind("lines", Max(Min(most, lines - first), 0))};
    AddLayers();
    stmts.push_back(For(task, tasks, Sequence(stmts_), ForKind::kParallel));
    stmts.push_back(Substitute(last.padding, last.call.result, out_));
    return Sequence(stmts);
  }

 private:
  Expr Bind(const char* name, Expr value) {
    if (value.Is<Var>() || value.Is<IntConst>()) return value;
    const Var var(name, value.type());
    stmts_.push_back(Let(var, std::move(value)));
    return var;
  }

  // Goes backwards, since each layer computes what the next one reads.
  void AddLayers() {
    std::vector<Stmt> nests;
    RegionAxis lines = band_;
    for (size_t i = chain_.size(); i-- > 0;) {
      const Layer& layer = chain_[i];
      nests.push_back(Compute(layer, lines));
      if (i == 0) break;
      const Layer& producer = chain_[i - 1];
      const RegionAxis read = LinesRead(ReachOf(chain_, i), lines);
      windows_.push_back(Window(producer.call.result, "window", read));
      stmts_.push_back(Alloc(windows_.back().storage));
      for (const ElementNest& border : producer.borders)
        nests.push_back(Fill(producer, border, read));
      const bool is_same =
          read.count == lines.count &&
          SameDimension(producer.line.extent, layer.line.extent) &&
          producer.margin == 0;
      if (!is_same) lines = LinesToCompute(producer, read);
    }
    for (Stmt& nest : std::views::reverse(nests)) {
      nest = Substitute(std::move(nest), chain_.back().call.result, out_);
      for (const BufferWindow& window : windows_)
        nest = window.Redirect(std::move(nest));
      stmts_.push_back(std::move(nest));
    }
  }

  RegionAxis LinesRead(const Reach& reach, const RegionAxis& lines) {
    if (reach.IsOwnLine()) return lines;
    return {Bind("first", (lines.first * reach.stride) + reach.first),
            Bind("lines",
                 Max((lines.count * reach.stride) + (reach.span - reach.stride),
                     0))};
  }

  // The others are padding.
  RegionAxis LinesToCompute(const Layer& layer, const RegionAxis& read) {
    const Expr start = read.first - layer.margin;
    const Expr first = Bind("first", Max(start, 0));
    const Expr end = Min(layer.line.extent, start + read.count);
    return {first, Bind("lines", Max(end - first, 0))};
  }

  Region RegionOf(const RegionAxis& lines) const {
    return chain_[0].line_axis() == 0 ? Region{lines} : Region{images_, lines};
  }

  BufferWindow Window(const Var& buffer, const char* name,
                      const RegionAxis& lines) const {
    std::vector<Expr> dims(DimsOf(buffer).begin(), DimsOf(buffer).end());
    std::vector<Expr> corner(dims.size(), Index(0));
    const Region region = RegionOf(lines);
    for (size_t axis = 0; axis < region.size(); ++axis) {
      dims[axis] = region[axis].count;
      corner[axis] = region[axis].first;
    }
    const bool is_written = buffer.is_mutable() || IsBetweenLayers(buffer);
    return {buffer,
            Var(name, TensorType(buffer.dtype(), dims),
                is_written ? VarKind::kMutable : VarKind::kPlain),
            std::move(corner)};
  }

  bool IsBetweenLayers(const Expr& buffer) const {
    return std::ranges::any_of(
        chain_.first(chain_.size() - 1),
        [&](const Layer& layer) { return layer.call.result == buffer; });
  }

  // A band is one image's or has all the lines, so its part of a tensor of the
  // same height is one run. In a view of that, the loops over images and lines
  // fuse with no division.
  Stmt ThroughViews(const Layer& layer, Stmt body) {
    std::vector<Var> buffers;
    const auto note = [&](const Expr& buffer,
                          const std::optional<Reach>& reach) {
      if (reach && reach->IsOwnLine() && !IsBetweenLayers(buffer) &&
          SameDimension(DimsOf(buffer)[layer.line_axis()], layer.line.extent))
        buffers.push_back(buffer.As<Var>());
    };
    Walk(layer.body, [&](const Load& load) {
      note(load.buffer(), layer.ReachInto(load.buffer()));
    });
    if (&layer == &chain_.back() && layer.margin == 0) note(out_, Reach());
    for (const Var& buffer : buffers) {
      const BufferWindow part = Window(buffer, "part", band_);
      stmts_.push_back(
          View(part.storage, buffer, FlatIndex(part.corner, DimsOf(buffer))));
      body = part.Redirect(std::move(body));
    }
    return body;
  }

  Stmt Compute(const Layer& layer, const RegionAxis& lines) {
    std::vector<Loop> loops = {
        {layer.image.var, images_.count, ForKind::kParallel},
        {layer.line.var, lines.count, ForKind::kParallel}};
    loops.insert(loops.end(), layer.inner.begin(), layer.inner.end());
    Stmt body = Substitute(layer.body,
                           {{layer.image.var, images_.first + layer.image.var},
                            {layer.line.var, lines.first + layer.line.var},
                            {chain_.back().call.result, out_}});
    if (lines.count == band_.count) body = ThroughViews(layer, std::move(body));
    return LoopNest(std::move(loops), std::move(body)).Build();
  }

  // What `border` stores among those lines.
  Stmt Fill(const Layer& layer, ElementNest border, const RegionAxis& lines) {
    const size_t axis = layer.line_axis();
    Store store = border.store();
    const Expr line = store.indices()[axis];
    // A border of one line has no loop that could be cut.
    if (std::ranges::none_of(border.loops, [&](const Loop& loop) {
          return Uses(line, loop.var);
        })) {
      const Loop lone = {IndexVar("line"), Index(1), ForKind::kParallel};
      border.loops.insert(border.loops.begin(), lone);
      store.set_child(Store::indices_slot + axis, lone.var + line);
    }
    const List<Stmt> stmts = StatementsOf(border.body);
    const Stmt body =
        Sequence({Sequence(stmts.first(stmts.size() - 1)), store});
    Facts facts;
    facts.LearnShapes(layer.call.result.type());
    Walk(layer.call.result.type(), [&](const Var& symbol) {
      facts.LearnShapes(TensorType(DType::kBool, {symbol}));
    });
    return Instantiate(
        Producer(LoopNest(border.loops, body), layer.call.result, facts)
            .Within(RegionOf(lines))
            .Build());
  }

  List<Layer> chain_;
  const Var& out_;
  std::vector<Stmt> stmts_;
  // The task at hand computes these of the last layer.
  RegionAxis images_;
  RegionAxis band_;
  std::vector<BufferWindow> windows_;
};

}  // namespace

bool MayHaveBands(List<Layer> chain, const TargetDescription& target) {
  const std::optional<int64_t> bands =
      AsInt(CeilDiv(chain.back().line.extent, BandHeight(chain, target)));
  if (bands) return *bands >= kLeastBands;
  // An image of symbolic size is large where its layers have few weights.
  return chain.back().inner.size() > 1 &&
         std::ranges::all_of(chain, [&](const Layer& layer) {
           return layer.weight_bytes <= target.l2_bytes / 2;
         });
}

Stmt BuildBands(List<Layer> chain, const Var& out,
                const TargetDescription& target) {
  return BandBuilder(chain, out).Build(BandHeight(chain, target));
}

}  // namespace weft
