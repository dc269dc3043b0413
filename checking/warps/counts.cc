#include "checking/warps/counts.h"

#include <algorithm>

namespace weft::warps {
namespace {

double Share(double part, double whole) { return whole > 0 ? part / whole : 0; }

constexpr Figure kFigures[] = {
    {"work", [](const Totals& t) { return t.work; }},
    {"serial", [](const Totals& t) { return Share(t.serial_work, t.work); }},
    {"lone", [](const Totals& t) { return Share(t.lone_work, t.work); }},
    {"launches", [](const Totals& t) { return t.launches; }},
    {"work_items", [](const Totals& t) { return t.work_items; }},
    {"conflicts", [](const Totals& t) { return t.traffic.conflicts; }},
    {"inner_conflicts", [](const Totals& t) { return t.inner_conflicts; }},
    {"ways", [](const Totals& t) -> double { return t.traffic.ways; }},
    {"transactions", [](const Totals& t) { return t.traffic.transactions; }},
    {"coalescing", [](const Totals& t) { return t.traffic.coalescing(); }},
    {"least_coalescing", [](const Totals& t) { return t.least_coalescing; }},
};

}  // namespace

void Totals::Add(const Totals& other) {
  work += other.work;
  lone_work += other.lone_work;
  serial_work += other.serial_work;
  launches += other.launches;
  work_items = std::max(work_items, other.work_items);
  traffic.Add(other.traffic);
  inner_conflicts += other.inner_conflicts;
  least_coalescing = std::min(least_coalescing, other.least_coalescing);
}

void KernelCounts::Add(const KernelCounts& other) {
  runs += other.runs;
  is_sampled |= other.is_sampled;
  totals.Add(other.totals);
  for (const AccessCounts& each : other.accesses) {
    const auto same = std::ranges::find_if(accesses, [&](const auto& known) {
      return known.access == each.access && known.is_in_loop == each.is_in_loop;
    });
    if (same == accesses.end()) {
      accesses.push_back(each);
    } else {
      same->traffic.Add(each.traffic);
    }
  }
}

Totals TotalsOf(List<KernelCounts> kernels) {
  Totals totals;
  for (const KernelCounts& kernel : kernels) totals.Add(kernel.totals);
  return totals;
}

List<Figure> AllFigures() { return kFigures; }

}  // namespace weft::warps
