#include "driver/undone_work.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/op.h"
#include "ir/visitor.h"
#include "ir/walk.h"
#include "transforms/graph/dead_code.h"
#include "transforms/schedule/attributes.h"

namespace weft {
namespace {

// The other passes only carry out what a loop's kind says.
constexpr std::string_view kRearrangers[] = {"check-parallel", "fuse-rows",
                                             "raise-loops",    "fuse-layers",
                                             "schedule",       "schedule-grid"};

struct LoopOutliner : Visitor<LoopOutliner> {
  void Visit(const For& loop) {
    absl::StrAppend(&text, loop.var().name(), " ",
                    static_cast<int>(loop.for_kind()), "{");
    TraverseChildren(loop);
    text += "}";
  }
  void Visit(const Expr& /*expr*/) {}

  std::string text;
};

bool AsksForLanesOrCopies(const Function& kernel) {
  return Any(kernel, [](const For& loop) {
    return loop.for_kind() == ForKind::kVectorized ||
           loop.for_kind() == ForKind::kUnrolled;
  });
}

template <class Map>
Map::mapped_type At(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace

UndoneWork::UndoneWork(const Module& source, bool has_added_passes)
    : has_added_passes_(has_added_passes), last_(OutlineOf(source)) {
  for (const auto& [name, loops] : last_.loops) {
    if (AsksForLanesOrCopies(*source.Find(name))) arranged_by_[name] = "";
  }
}

std::vector<std::string> UndoneWork::AfterPass(std::string_view pass,
                                               bool is_added,
                                               const Module& module) {
  Outline now = OutlineOf(module);
  std::vector<std::string> warnings;
  if (is_added) {
    RememberChanges(pass, now);
  } else {
    WarnOfOps(pass, now, warnings);
    // Its loops change only as their kinds say.
    for (const auto& [name, function] : module.entries()) {
      if (IsScheduled(function)) arranged_by_.erase(name);
    }
    if (std::ranges::count(kRearrangers, pass) > 0)
      WarnOfLoops(pass, now, warnings);
  }
  last_ = std::move(now);
  return warnings;
}

UndoneWork::Outline UndoneWork::OutlineOf(const Module& module) const {
  Outline outline;
  for (const auto& [name, function] : module.entries()) {
    if (!function.is_kernel() && has_added_passes_) {
      // A mutator leaves the calls that it replaced, and their removal undoes
      // nothing.
      Function live = function;
      RemoveDeadBindings(live);
      Walk<Sharing::kDag>(live, [&](const Call& call) {
        if (call.callee().Is<Op>())
          ++outline.ops[call.callee().As<Op>().definition().name];
      });
    } else if (function.is_kernel() &&
               (has_added_passes_ || !IsGenerated(function))) {
      LoopOutliner outliner;
      outliner.Traverse(function.body());
      outline.loops[name] = std::move(outliner.text);
    }
  }
  return outline;
}

void UndoneWork::RememberChanges(std::string_view pass, const Outline& now) {
  OpChange change = {std::string(pass), {}};
  for (const OpCounts& ops : {last_.ops, now.ops}) {
    for (const auto& [op, count] : ops) {
      if (At(last_.ops, op) != At(now.ops, op))
        change.before[op] = At(last_.ops, op);
    }
  }
  if (!change.before.empty()) op_changes_.push_back(std::move(change));
  for (const auto& [kernel, loops] : last_.loops) {
    if (At(now.loops, kernel) != loops) arranged_by_[kernel] = pass;
  }
}

void UndoneWork::WarnOfOps(std::string_view pass, const Outline& now,
                           std::vector<std::string>& warnings) {
  // From here on, ops give way to loops and to the handling of memory.
  if (pass == "use-aliases" || pass == "lower-ops") op_changes_.clear();
  std::erase_if(op_changes_, [&](const OpChange& change) {
    std::vector<std::string_view> ops;
    for (const auto& [op, count] : change.before) {
      if (At(now.ops, op) != count) return false;
      ops.push_back(op);
    }
    warnings.push_back(absl::StrCat(
        "`", pass, "` undid what `", change.pass, "` did to the calls of ",
        absl::StrJoin(ops, ", "), "; run that later, as in `default(after ",
        pass, ": ", change.pass, ")`"));
    return true;
  });
}

void UndoneWork::WarnOfLoops(std::string_view pass, const Outline& now,
                             std::vector<std::string>& warnings) {
  std::map<std::string, std::vector<std::string>> kernels_by_author;
  for (const auto& [kernel, loops] : last_.loops) {
    if (At(now.loops, kernel) == loops) continue;
    const auto author = arranged_by_.find(kernel);
    if (pass == "check-parallel") {
      warnings.push_back(
          absl::StrCat("`check-parallel` runs a loop of @", kernel,
                       " in order; its remark names the dependence"));
    } else if (author != arranged_by_.end() &&
               // Written vectors and copies last until the loops are raised.
               (!author->second.empty() || pass == "raise-loops")) {
      kernels_by_author[author->second].push_back(kernel);
      arranged_by_.erase(author);
    }
  }
  for (const auto& [author, kernels] : kernels_by_author) {
    warnings.push_back(absl::StrCat(
        "`", pass, "` rearranged the loops that ",
        author.empty() ? "were written" : absl::StrCat("`", author, "` made"),
        " in @", kernels[0],
        kernels.size() > 1 ? absl::StrCat(" and ", kernels.size() - 1, " more")
                           : "",
        "; a kernel that has `with(scheduled = true)` is left alone"));
  }
}

}  // namespace weft
