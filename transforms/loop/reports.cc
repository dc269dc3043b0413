#include "transforms/loop/reports.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analysis/loops/dependences.h"
#include "analysis/loops/regions.h"
#include "analysis/statistics.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// The pairs grow as the square of this.
constexpr size_t kMostAccessesAcrossNests = 128;

// Each takes several questions to isl.
constexpr int64_t kMostPairsInNest = 512;

int64_t CountPairs(const Accesses& accesses) {
  int64_t pairs = 0;
  for (const Access& source : accesses.list) {
    pairs += std::ranges::count_if(accesses.list, [&](const Access& sink) {
      return source.root == sink.root && (source.is_write || sink.is_write);
    });
  }
  return pairs;
}

void ReportPairs(const Accesses& accesses, Site& site) {
  for (const Access& source : accesses.list) {
    for (const Access& sink : accesses.list) {
      for (const Dependence& dependence :
           DependencesBetween(source, sink, site)) {
        site.context().on_report(dependence.Describe());
      }
    }
  }
}

std::string BoxText(const Box& box, Site& site) {
  return absl::StrJoin(
      box, ", ", [&](std::string* out, const AxisRange& range) {
        const auto text = [&](const Expr& bound) {
          return Print(site.Tidy(Evaluate(bound)));
        };
        absl::StrAppend(out, text(range.first), "..", text(range.last + 1));
      });
}

std::string AmountText(const Expr& amount) {
  return amount ? Print(amount) : "unbounded";
}

nlohmann::json AmountJson(const Expr& amount) {
  if (const std::optional<int64_t> number = AsInt(amount)) return *number;
  return amount ? nlohmann::json(Print(amount)) : nlohmann::json();
}

}  // namespace

Stmt ReportDependences(const Stmt& body, Site& site) {
  if (!site.context().on_report) return body;
  const Accesses all = CollectAccesses(body, site);
  if (all.is_complete && all.list.size() <= kMostAccessesAcrossNests) {
    ReportPairs(all, site);
    return body;
  }
  site.context().on_report(
      "only the dependences within each nest are listed: the kernel cannot be "
      "followed whole");
  return site.TopDown(body, [&](const For& loop) -> Stmt {
    const Accesses accesses = CollectAccesses(loop, site);
    if (!accesses.is_complete) return {};
    if (CountPairs(accesses) > kMostPairsInNest) {
      site.context().on_report(absl::StrCat(
          "the loop over ", loop.var().name(), " has over ", kMostPairsInNest,
          " pairs of accesses, so only the loops inside it are listed"));
      return {};
    }
    ReportPairs(accesses, site);
    return loop;
  });
}

Stmt ReportRegions(const Stmt& body, Site& site) {
  if (!site.context().on_report) return body;
  return site.TopDown(body, [&](const For& loop) -> Stmt {
    const Accesses accesses = CollectAccesses(loop, site);
    if (!accesses.is_complete) return {};
    std::string line =
        absl::StrCat(loop.span().Location(), loop.span().known() ? ": " : "",
                     "the loop over ", loop.var().name());
    Expr bytes = Index(0);
    for (const Var& buffer : OuterBuffers(accesses)) {
      for (const Touching touching : {Touching::kReads, Touching::kWrites}) {
        const std::optional<Box> box = BoxOf(accesses, buffer, touching, site);
        if (!box) continue;
        absl::StrAppend(&line,
                        touching == Touching::kReads ? " reads " : " writes ",
                        buffer.name(), "[", BoxText(*box, site), "],");
      }
      Expr size = Index(ByteWidth(buffer.dtype()));
      for (const AxisRange& range :
           BoxOf(accesses, buffer, Touching::kAll, site).value_or(Box())) {
        size = std::move(size) *
               (range.most ? Index(*range.most) : range.last + 1 - range.first);
      }
      bytes = CanonicalDimension(bytes + size);
    }
    site.context().on_report(
        absl::StrCat(line, " footprint ", Print(bytes), " bytes"));
    return loop;
  });
}

absl::Status ReportStatistics(Module& module, const PassContext& context,
                              const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const int64_t as_json,
                        NumberOption(options, "json", 0, 0, 1));
  if (!context.on_report) return absl::OkStatus();
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [name, function] : module.entries()) {
    const Statistics statistics = CollectStatistics(function);
    json[name] = {{"kinds", statistics.kinds},
                  {"ops", statistics.ops},
                  {"flops", AmountJson(statistics.flops)},
                  {"bytes", AmountJson(statistics.bytes)}};
    if (as_json != 0) continue;
    std::string table =
        absl::StrCat("@", name, "\n  flops  ", AmountText(statistics.flops),
                     "\n  bytes  ", AmountText(statistics.bytes));
    for (const auto& [kind, count] : statistics.kinds)
      absl::StrAppendFormat(&table, "\n  kind   %-20s %8d", kind, count);
    for (const auto& [op, count] : statistics.ops)
      absl::StrAppendFormat(&table, "\n  op     %-20s %8d", op, count);
    context.on_report(table);
  }
  if (as_json != 0)
    context.on_report(
        json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  return absl::OkStatus();
}

}  // namespace weft
