#include "analysis/loops/dependences.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "ir/walk.h"

namespace weft {
namespace {

// How many enclosures lie around both accesses.
size_t CountCommon(const Access& a, const Access& b) {
  const auto is_same = [](const Enclosure& x, const Enclosure& y) {
    return x.id == y.id && x.has_ended == y.has_ended;
  };
  return std::ranges::mismatch(a.path, b.path, is_same).in1 - a.path.begin();
}

// Whether `a` may run before `b` in one iteration of their common loops.
bool ComesFirst(const Access& a, const Access& b) {
  // What follows a loop of a `cfg` may be listed before a part of that loop.
  const size_t at = CountCommon(a, b);
  const bool is_one_past_loop = at < std::min(a.path.size(), b.path.size()) &&
                                a.path[at].id == b.path[at].id;
  return is_one_past_loop ? b.path[at].has_ended : &a < &b;
}

std::string Describe(const Access& access) {
  const std::string what =
      !access.position ? absl::StrCat("the ", absl::AsciiStrToLower(std::string(
                                                  access.node.info().name)))
      : access.node.Is<Load>()
          ? Print(access.node)
          : Print(Load(access.buffer, access.node.As<Store>().indices()));
  const Span span = access.node.span();
  return absl::StrCat(what, span.known() ? " at " : "", span.Location());
}

std::string DistanceText(const Interval& range) {
  if (range.min == range.max) return absl::StrCat(range.min);
  return absl::StrCat(
      "[", range.min == INT64_MIN ? "-inf" : absl::StrCat(range.min), ", ",
      range.max == INT64_MAX ? "inf" : absl::StrCat(range.max), "]");
}

std::string DirectionText(const Interval& range) {
  if (range.min < 0 && range.max > 0) return "*";
  return absl::StrCat(range.max > 0 ? "<" : "", range.min < 0 ? ">" : "",
                      range.min <= 0 && range.max >= 0 ? "=" : "");
}

std::string VectorText(List<Interval> ranges,
                       std::string (*text)(const Interval&)) {
  const auto append = [&](std::string* out, const Interval& range) {
    *out += text(range);
  };
  return absl::StrCat("(", absl::StrJoin(ranges, ", ", append), ")");
}

// `carrier` counts the conflict's own loops. Past the last, there is none.
std::optional<Dependence> Measure(const Conflict& conflict, IntegerSet pairs,
                                  size_t carrier) {
  const std::optional<bool> exists = pairs.HasPoint();
  if (exists == false) return std::nullopt;
  const List<Var> loops = conflict.loops();
  const size_t depth = CommonLoops(conflict.source(), conflict.sink()).size() -
                       loops.size() + carrier;
  Dependence dependence = {&conflict.source(),
                           &conflict.sink(),
                           carrier < loops.size() ? loops[carrier] : Var(),
                           depth,
                           std::vector<Interval>(depth, {0, 0}),
                           exists && pairs.is_exact() && conflict.is_affine()};
  for (const Var& loop : loops.subspan(carrier)) {
    dependence.distances.push_back(
        conflict.NeedsSameIteration(loop)
            ? Interval{0, 0}
            : pairs.RangeOf(conflict.AtSink(loop) - loop));
  }
  return dependence;
}

}  // namespace

std::vector<Var> CommonLoops(const Access& a, const Access& b) {
  std::vector<Var> loops;
  for (const Enclosure& around :
       List<Enclosure>(a.path).first(CountCommon(a, b))) {
    if (around.is_loop) loops.push_back(around.var);
  }
  return loops;
}

Conflict::Conflict(const Access& source, const Access& sink, size_t depth,
                   const Surroundings& around)
    : source_(source),
      sink_(sink),
      around_(around),
      common_(CommonLoops(source, sink)),
      depth_(depth) {
  const size_t common = CountCommon(source, sink);
  while (shared_ < common && (depth == common_.size() ||
                              source.path[shared_].var != common_[depth])) {
    ++shared_;
  }
  const List<Enclosure> own = List<Enclosure>(sink.path).subspan(shared_);
  const auto is_own = [&](const Var& var) {
    return std::ranges::find(own, var, &Enclosure::var) != own.end();
  };
  for (const Enclosure& enclosure : own) {
    if (enclosure.var && enclosure.var.type().Is<ScalarType>()) {
      renamed_.emplace_back(enclosure.var, enclosure.var.Fresh());
    }
  }
  // Each iteration allocates anew, but a `cfg` need not pass its `alloc` again.
  if (is_own(sink.root)) {
    is_impossible_ = own[0].is_loop ? !!own[0].first : !own[0].has_ended;
    return;
  }
  if (!source.position || !sink.position) return;
  if (source.buffer == sink.buffer && !is_own(sink.buffer)) {
    for (size_t i = 0; i < source.indices.size(); ++i) {
      equalities_.emplace_back(source.indices[i], AtSink(sink.indices[i]));
    }
  } else {
    equalities_.emplace_back(source.position, AtSink(sink.position));
  }
  is_impossible_ = std::ranges::any_of(equalities_, [](const auto& sides) {
    return Polynomial::Of(Sub(sides.first, sides.second))
               .AsConstant()
               .value_or(0) != 0;
  });
}

bool Conflict::NeedsSameIteration(const Var& loop) const {
  const Expr later = AtSink(loop);
  return std::ranges::any_of(equalities_, [&](const auto& sides) {
    const Polynomial gap = Polynomial::Of(Sub(sides.first, sides.second));
    const Polynomial::Terms& terms = gap.terms();
    return gap.constant() == 0 && terms.size() == 2 &&
           terms[0].coefficient != INT64_MIN &&
           -terms[0].coefficient == terms[1].coefficient &&
           List<Expr>(terms[0].atoms) == List<Expr>({loop}) &&
           List<Expr>(terms[1].atoms) == List<Expr>({later});
  });
}

IntegerSet Conflict::Where(const Expr& condition) const {
  IntegerSet pairs = around_.Reached(IndexData::kIsExact);
  for (const Enclosure& enclosure : source_.path) {
    if (enclosure.holds) pairs.Require(enclosure.holds);
  }
  for (const Enclosure& enclosure :
       List<Enclosure>(sink_.path).subspan(shared_)) {
    if (enclosure.holds) pairs.Require(AtSink(enclosure.holds));
  }
  for (const auto& [here, there] : equalities_) pairs.Require(Eq(here, there));
  pairs.Require(is_impossible_ ? Bool(false) : condition);
  return pairs;
}

bool Conflict::is_affine() const {
  for (const Access* access : {&source_, &sink_}) {
    absl::flat_hash_set<Var> opaque;
    const auto is_opaque = [&](const Expr& expr) {
      return Any(expr, [&](const Var& var) { return opaque.contains(var); });
    };
    for (const Enclosure& enclosure : access->path) {
      if (enclosure.is_loop && !enclosure.first) return false;
      if (enclosure.var && !enclosure.holds) opaque.insert(enclosure.var);
      if (is_opaque(enclosure.holds)) return false;
    }
    if (!access->position || is_opaque(access->position)) return false;
  }
  return true;
}

std::string Dependence::Describe() const {
  const std::string_view kind = !source->is_write ? "anti"
                                : sink->is_write  ? "output"
                                                  : "flow";
  return absl::StrCat(
      is_certain ? "" : "possible ", kind, " dependence on ",
      source->root.name(), ", from ", weft::Describe(*source), " to ",
      weft::Describe(*sink),
      carrier ? absl::StrCat(", carried by ", carrier.name(), " at depth ",
                             depth + 1)
              : ", carried by no loop",
      distances.empty()
          ? ""
          : absl::StrCat(", distance ", VectorText(distances, DistanceText),
                         ", direction ", VectorText(distances, DirectionText)));
}

std::optional<Dependence> FindDependence(const Conflict& conflict,
                                         const Expr& condition) {
  if (conflict.is_impossible()) return std::nullopt;
  IntegerSet pairs = conflict.Where(condition);
  if (pairs.HasPoint() == false) return std::nullopt;
  const List<Var> loops = conflict.loops();
  for (size_t i = 0; i < loops.size(); ++i) {
    if (conflict.NeedsSameIteration(loops[i])) continue;
    IntegerSet carried = pairs;
    carried.Require(Ne(loops[i], conflict.AtSink(loops[i])));
    if (auto dependence = Measure(conflict, std::move(carried), i))
      return dependence;
    pairs.Require(Eq(loops[i], conflict.AtSink(loops[i])));
  }
  return Measure(conflict, std::move(pairs), loops.size());
}

std::vector<Dependence> DependencesBetween(const Access& source,
                                           const Access& sink,
                                           const Surroundings& around) {
  std::vector<Dependence> dependences;
  if (!MayInterfere(source, sink)) return dependences;
  const std::vector<Var> loops = CommonLoops(source, sink);
  const size_t depths = loops.size() + (ComesFirst(source, sink) ? 1 : 0);
  for (size_t depth = 0; depth < depths; ++depth) {
    const Conflict conflict(source, sink, depth, around);
    const bool is_carried = depth < loops.size();
    if (conflict.is_impossible() ||
        (is_carried && conflict.NeedsSameIteration(loops[depth])))
      continue;
    const Expr order = is_carried
                           ? Lt(loops[depth], conflict.AtSink(loops[depth]))
                           : Bool(true);
    if (auto dependence = Measure(conflict, conflict.Where(order), 0)) {
      dependences.push_back(*std::move(dependence));
    }
  }
  return dependences;
}

}  // namespace weft
