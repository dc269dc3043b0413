#include "transforms/loop/generate_dma.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "target/target.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/subscript_checks.h"

namespace weft {
namespace {

// The part of one buffer that goes to fast memory.
struct Region {
  Var buffer;
  bool is_written;
  int64_t bytes;
  // Inside the buffer: its first subscripts, and its extents.
  std::vector<Expr> corner = {};
  std::vector<Expr> counts = {};
  // Numbers that the extents never exceed.
  std::vector<Expr> room = {};
};

Region RegionOf(const Var& buffer, const Box& box, int64_t bytes,
                bool is_written) {
  Region region = {buffer, is_written, bytes};
  for (const AxisRange& range : box) {
    const Expr& extent = DimsOf(buffer)[region.corner.size()];
    const Expr corner = Min(Max(range.first, 0), extent);
    region.counts.push_back(Max(Min(range.last, extent - 1), corner - 1) + 1 -
                            corner);
    region.corner.push_back(corner);
    region.room.push_back(Index(range.most.value_or(0)));
  }
  return region;
}

DmaEnd EndIn(const Var& buffer, List<Expr> corner, size_t rank) {
  const List<Expr> dims = DimsOf(buffer);
  DmaEnd end = {buffer, FlatIndex(corner, dims), {}};
  for (size_t axis = 1; axis < rank; ++axis)
    end.strides.push_back(Product(dims.last(rank - axis)));
  return end;
}

// A region's place in fast memory. With a `half`, there are two such places.
class Staging {
 public:
  Staging(Region region, Expr half)
      : region_(std::move(region)), half_(std::move(half)) {
    std::vector<Expr> dims = region_.room;
    if (half_) dims.insert(dims.begin(), Index(2));
    const Var& buffer = region_.buffer;
    fast_ = Var(buffer.name() + "_fast", TensorType(buffer.dtype(), dims),
                VarKind::kMutable);
    tags_ = Var(buffer.name() + "_tags",
                TensorType::Static(DType::kI32, {half_ ? 2 : 1}),
                VarKind::kMutable);
  }

  Stmt Allocate() const {
    return Sequence(
        {Alloc(fast_, Expr(), String(std::string(kFastMemory))), Alloc(tags_)});
  }
  // A region that is only written is fetched too, since it may be written in
  // part.
  Stmt Fetch() const { return DmaStart(Fast(), Slow(), Counts(), Tag()); }
  Stmt Wait() const { return DmaWait(Tag()); }
  Stmt WriteBack() const {
    return region_.is_written
               ? Sequence({DmaStart(Slow(), Fast(), Counts(), Tag()), Wait()})
               : Stmt();
  }
  Stmt Redirect(Stmt stmt) const {
    return Shifted(std::move(stmt), region_.buffer, fast_, region_.corner,
                   half_);
  }

 private:
  Load Tag() const { return {tags_, {half_ ? half_ : Index(0)}}; }
  std::vector<Expr> Counts() const {
    return region_.counts.empty() ? std::vector<Expr>{Index(1)}
                                  : region_.counts;
  }
  DmaEnd Slow() const {
    return EndIn(region_.buffer, region_.corner, region_.corner.size());
  }
  DmaEnd Fast() const {
    std::vector<Expr> corner(DimsOf(fast_).size(), Index(0));
    if (half_) corner[0] = half_;
    return EndIn(fast_, corner, region_.corner.size());
  }

  Region region_;
  Expr half_;
  Var fast_;
  Var tags_;
};

class DmaGenerator {
 public:
  DmaGenerator(Site& site, int64_t capacity, bool doubles)
      : site_(site), capacity_(capacity), doubles_(doubles) {}

  Stmt InBody(const Stmt& body) {
    return site_.MapStatements(body, [&](const Stmt& stmt) {
      if (const Stmt staged = stmt.Is<For>() ? InLoop(stmt.As<For>()) : Stmt())
        return staged;
      return InBodiesOf(stmt, [&](const Stmt& inner) { return InBody(inner); });
    });
  }

 private:
  Stmt InBodiesOf(const Stmt& stmt, Site::Rule rule) {
    const bool outer = std::exchange(
        is_shared_,
        is_shared_ || (stmt.Is<For>() && stmt.As<For>().is_independent()));
    Stmt result = site_.MapBodies(stmt, rule);
    is_shared_ = outer;
    return result;
  }

  Stmt InLoop(const For& loop) {
    if (const auto regions = Plan(loop, /*doubles=*/false)) {
      if (regions->empty()) {
        site_.Remark(loop, "has no region that can be copied");
        return loop;
      }
      Announce(loop, *regions, "before it");
      return Scope(site_.Tidy(Stage(loop, *regions, Expr()).body));
    }
    if (Contains<For>(loop.body())) return InEachIteration(loop);
    // Halving is enough to find a piece that uses half of the room or more.
    const Band band(loop, 1, Triangles::kStop, site_);
    for (int64_t length = capacity_; length >= 2; length /= 2) {
      LoopNest nest = band.nest();
      nest.Split(loop.var(), length, Tail::kShorten);
      const Stmt split = WithSpan(nest.Build(), loop.span());
      if (!split.Is<For>() || !split.As<For>().body().Is<For>()) continue;
      if (const Stmt staged = InEachIteration(split.As<For>()))
        return Scope(band.Finish(staged));
    }
    return site_.Remark(loop, "has no part whose regions fit in ", capacity_,
                        " bytes");
  }

  // Null if the regions of one iteration do not fit.
  Stmt InEachIteration(const For& loop) {
    const Var& var = loop.var();
    const bool doubles = doubles_ && !loop.is_independent() &&
                         AsInt(loop.step()) > 0 && IsDimension(loop.begin()) &&
                         IsDimension(loop.end());
    std::optional<Staged> staged;
    const Stmt result = InBodiesOf(loop, [&](const Stmt& body) -> Stmt {
      const auto regions = Plan(body, doubles);
      if (!regions || regions->empty()) return {};
      Announce(loop, *regions,
               doubles ? "an iteration ahead" : "in each iteration");
      staged =
          Stage(body, *regions,
                doubles ? FloorMod(FloorDiv(var - loop.begin(), loop.step()), 2)
                        : Expr());
      if (IsNop(staged->ahead)) return staged->body;
      return Sequence({If(Lt(loop.step(), loop.end() - var),
                          Substitute(staged->ahead, var, var + loop.step())),
                       staged->body});
    });
    if (!staged) return {};
    if (IsNop(staged->ahead)) return site_.Tidy(result);
    return site_.Tidy(
        Scope(Sequence({staged->storage,
                        If(Lt(loop.begin(), loop.end()),
                           Substitute(staged->ahead, var, loop.begin())),
                        result})));
  }

  // Nothing if they do not fit.
  std::optional<std::vector<Region>> Plan(const Stmt& stmt, bool doubles) {
    const Accesses accesses = CollectAccesses(stmt, site_);
    if (!accesses.is_known()) return std::nullopt;
    std::vector<Region> regions;
    int64_t room = capacity_;
    for (const Var& buffer : OuterBuffers(accesses)) {
      const Storage storage = site_.StorageOf(buffer);
      const bool is_written = accesses.Writes(storage.root);
      const bool is_aliased =
          std::ranges::any_of(accesses.list, [&](const Access& access) {
            return access.root == storage.root &&
                   (access.buffer != buffer || !access.position);
          });
      // A box holds elements that its own iteration does not touch.
      if (is_aliased || storage.may_be_absent ||
          (is_shared_ && buffer.is_mutable()))
        continue;
      const Box box =
          BoxOf(accesses, buffer, Touching::kAll, site_).value_or(Box());
      const std::optional<int64_t> bytes = MostBytes(box, buffer.dtype());
      const int64_t copies = doubles && !is_written ? 2 : 1;
      if (bytes && *bytes <= room / copies) {
        room -= *bytes * copies;
        regions.push_back(RegionOf(buffer, box, *bytes * copies, is_written));
      } else if (std::ranges::all_of(box, &AxisRange::is_followed)) {
        return std::nullopt;
      }
    }
    return regions;
  }

  struct Staged {
    // For the regions that are fetched ahead: their buffers, and their fetches.
    Stmt storage;
    Stmt ahead;
    Stmt body;
  };

  Staged Stage(Stmt stmt, List<Region> regions, const Expr& half) {
    stmt = CheckSubscripts(std::move(stmt), site_, [&](const Var& buffer) {
      return std::ranges::find(regions, buffer, &Region::buffer) !=
             regions.end();
    });
    std::vector<Stmt> storage;
    std::vector<Stmt> ahead;
    std::vector<Stmt> before;
    std::vector<Stmt> waits;
    std::vector<Stmt> after;
    for (const Region& region : regions) {
      const bool is_ahead = half && !region.is_written;
      const Staging staging(region, is_ahead ? half : Expr());
      (is_ahead ? storage : before).push_back(staging.Allocate());
      (is_ahead ? ahead : before).push_back(staging.Fetch());
      waits.push_back(staging.Wait());
      after.push_back(staging.WriteBack());
      stmt = staging.Redirect(std::move(stmt));
    }
    return {
        Sequence(storage), Sequence(ahead),
        Sequence({Sequence(before), Sequence(waits), stmt, Sequence(after)})};
  }

  void Announce(const For& loop, List<Region> regions,
                std::string_view when) const {
    for (const Region& region : regions) {
      site_.Remark(loop, "has ", region.buffer.name(), " copied ", when,
                   ", into ", region.bytes, " bytes");
    }
  }

  Site& site_;
  int64_t capacity_;
  bool doubles_;
  // Inside a loop whose iterations may run at once.
  bool is_shared_ = false;
};

}  // namespace

absl::StatusOr<Stmt> GenerateDma(const Stmt& body, Site& site,
                                 const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(
      const int64_t capacity,
      NumberOption(options, "capacity", site.context().target->l1_bytes, 0,
                   INT64_MAX));
  WEFT_ASSIGN_OR_RETURN(const int64_t doubles,
                        NumberOption(options, "double_buffer", 0, 0, 1));
  // A region might be one that those copies have in flight.
  if (Any(body, [](const Call& call) { return IsDma(call); })) {
    site.context().Remark(
        body.span(), "this kernel has copies of its own, and gets no more");
    return body;
  }
  constexpr int64_t kMostUsed = int64_t{1} << 30;
  return DmaGenerator(site, std::min(capacity, kMostUsed), doubles != 0)
      .InBody(body);
}

}  // namespace weft
