#include "checking/warps/report.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "ir/text/printer.h"

namespace weft::warps {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kAccessesShown = 12;
constexpr size_t kLongestText = 160;

// Such as "rows[item % 16, k]".
std::string TextOf(const Node& access) {
  const auto* store = access.TryAs<Store>();
  return Print(store != nullptr ? Node(Load(store->buffer(), store->indices()))
                                : access);
}

std::string Abridged(const std::string& text) {
  const std::string line = absl::StrReplaceAll(text, {{"\n", " "}});
  return line.size() > kLongestText ? line.substr(0, kLongestText) + "..."
                                    : line;
}

// The passes over banks, or the sectors, that a perfect access would save.
double WasteOf(const AccessCounts& access) {
  const Traffic& traffic = access.traffic;
  return traffic.conflicts +
         (traffic.transactions * (1 - traffic.coalescing()));
}

std::string Percent(double part, double whole) {
  return absl::StrFormat("%.1f%%", whole > 0 ? part / whole * 100 : 0);
}

std::string Row(const Totals& totals, double all_work, int runs,
                std::string_view name) {
  const Traffic& traffic = totals.traffic;
  return absl::StrFormat(
      "%9.3g %6s %6s %6s %9.0f %9.0f %9.0f %4d %12.0f %9s %5d  %s\n",
      totals.work, Percent(totals.work, all_work),
      Percent(totals.serial_work, totals.work),
      Percent(totals.lone_work, totals.work), totals.work_items,
      traffic.conflicts, totals.inner_conflicts, traffic.ways,
      traffic.transactions, Percent(traffic.coalescing(), 1), runs, name);
}

std::string WorstAccesses(List<KernelCounts> kernels) {
  struct Entry {
    const KernelCounts* kernel;
    const AccessCounts* access;
  };
  std::vector<Entry> entries;
  for (const KernelCounts& kernel : kernels) {
    for (const AccessCounts& access : kernel.accesses) {
      if (WasteOf(access) > 0) entries.push_back({&kernel, &access});
    }
  }
  if (entries.empty()) return "";
  std::ranges::sort(entries, std::greater(),
                    [](const Entry& entry) { return WasteOf(*entry.access); });
  std::string table = absl::StrFormat("\n%9s  %-24s %-7s  %s\n", "wasted",
                                      "because", "in loop", "access");
  // Unrolling makes many accesses of one, and the worst speaks for them.
  std::set<std::tuple<const void*, const void*, bool, bool>> shown;
  for (const auto [kernel, each] : entries) {
    const bool is_store = each->access.Is<Store>();
    if (shown.size() == kAccessesShown) break;
    if (!shown
             .emplace(kernel, each->access.children()[0].address(), is_store,
                      each->is_in_loop)
             .second)
      continue;
    absl::StrAppendFormat(
        &table, "%9.0f  %-24s %-7s  %s: %s %s\n", WasteOf(*each),
        each->is_local
            ? absl::StrCat("local, ", each->traffic.ways, "-way conflict")
            : absl::StrCat("global, ", Percent(each->traffic.coalescing(), 1),
                           " coalesced"),
        each->is_in_loop ? "yes" : "no", kernel->name,
        is_store ? "store" : "load", Abridged(TextOf(each->access)));
  }
  return table;
}

Json JsonOf(const Totals& totals) {
  Json json;
  for (const auto& [name, of] : AllFigures())
    json[std::string(name)] = of(totals);
  return json;
}

Json JsonOf(const AccessCounts& counts) {
  const Traffic& traffic = counts.traffic;
  Json json = {{"access", TextOf(counts.access)},
               {"buffer", Print(counts.access.children()[0])},
               {"kind", counts.access.Is<Store>() ? "store" : "load"},
               {"memory", counts.is_local ? "local" : "global"},
               {"in_loop", counts.is_in_loop},
               {"requests", traffic.requests}};
  if (counts.is_local) {
    json["conflicts"] = traffic.conflicts;
    json["ways"] = traffic.ways;
  } else {
    json["transactions"] = traffic.transactions;
    json["coalescing"] = traffic.coalescing();
  }
  return json;
}

}  // namespace

std::string WarpTable(List<KernelCounts> kernels) {
  std::vector<const KernelCounts*> rows;
  for (const KernelCounts& kernel : kernels) rows.push_back(&kernel);
  std::ranges::sort(rows, std::greater(),
                    [](const KernelCounts* row) { return row->totals.work; });
  const Totals all = TotalsOf(kernels);
  std::string table = absl::StrFormat(
      "%9s %6s %6s %6s %9s %9s %9s %4s %12s %9s %5s  %s\n", "work", "share",
      "serial", "lone", "items", "conflicts", "in loops", "ways",
      "transactions", "coalesced", "runs", "kernel");
  int runs = 0;
  for (const KernelCounts* row : rows) {
    table += Row(row->totals, all.work, row->runs,
                 row->name + (row->is_sampled ? " (sampled)" : ""));
    runs += row->runs;
  }
  if (rows.size() != 1) table += Row(all, all.work, runs, "(all)");
  return table + WorstAccesses(kernels);
}

std::string WarpJson(List<KernelCounts> kernels) {
  Json json = JsonOf(TotalsOf(kernels));
  Json& list = json["kernels"] = Json::array();
  for (const KernelCounts& kernel : kernels) {
    Json each = {{"kernel", kernel.name},
                 {"runs", kernel.runs},
                 {"sampled", kernel.is_sampled}};
    each.update(JsonOf(kernel.totals));
    Json& accesses = each["accesses"] = Json::array();
    for (const AccessCounts& access : kernel.accesses)
      accesses.push_back(JsonOf(access));
    list.push_back(std::move(each));
  }
  // A model's names need not be UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft::warps
