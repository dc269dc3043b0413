#include "checking/warps/memory_model.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/container/inlined_vector.h"

namespace weft::warps {
namespace {

constexpr int kBanks = 32;
constexpr int kWordBytes = 4;

}  // namespace

void Traffic::Add(const Traffic& other, double times) {
  requests += other.requests * times;
  conflicts += other.conflicts * times;
  ways = std::max(ways, other.ways);
  transactions += other.transactions * times;
  useful_bytes += other.useful_bytes * times;
}

double Traffic::coalescing() const {
  return transactions > 0
             ? std::min(useful_bytes / (transactions * kSectorBytes), 1.0)
             : 1;
}

Traffic LocalRequest(absl::Span<const Touch> touches, int bytes) {
  const int words_each = std::max(bytes / kWordBytes, 1);
  const int items_together = kWarpItems / words_each;
  Traffic traffic = {.requests = 1};
  for (int part = 0; part < words_each; ++part) {
    // Work-items that share a bank share the banks of their other words too.
    absl::InlinedVector<int64_t, kWarpItems> words;
    std::array<int, kBanks> passes = {};
    for (const auto [item, byte] : touches) {
      const int64_t word = byte / kWordBytes;
      if (item / items_together != part || std::ranges::count(words, word) > 0)
        continue;
      words.push_back(word);
      ++passes[word % kBanks];
    }
    const int ways = std::ranges::max(passes);
    traffic.Add({.conflicts = std::max(ways - 1.0, 0.0), .ways = ways});
  }
  return traffic;
}

Traffic GlobalMemory::Request(const void* buffer,
                              absl::Span<const Touch> touches, int bytes) {
  struct Sector {
    int64_t number;
    uint32_t used = 0;
    int items = 0;
  };
  absl::InlinedVector<Sector, kWarpItems> sectors;
  for (const Touch& touch : touches) {
    const int64_t number = touch.byte / kSectorBytes;
    auto* sector = std::ranges::find(sectors, number, &Sector::number);
    if (sector == sectors.end()) sector = &sectors.emplace_back(Sector{number});
    sector->used |= ((1U << bytes) - 1) << (touch.byte % kSectorBytes);
    ++sector->items;
  }
  Traffic traffic = {.requests = 1};
  for (const Sector& sector : sectors) {
    uint32_t known = 0;
    if (sector.items > 1 && std::popcount(sector.used) == bytes) {
      uint32_t& broadcast = broadcast_[{buffer, sector.number}];
      known = std::exchange(broadcast, broadcast | sector.used);
    }
    traffic.transactions += known == 0 ? 1 : 0;
    traffic.useful_bytes += std::popcount(sector.used & ~known);
  }
  return traffic;
}

}  // namespace weft::warps
