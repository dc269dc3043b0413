// What it costs a GPU to serve one load or store instruction of one warp.

#ifndef WEFT_CHECKING_WARPS_MEMORY_MODEL_H_
#define WEFT_CHECKING_WARPS_MEMORY_MODEL_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"

namespace weft::warps {

inline constexpr int kWarpItems = 32;
inline constexpr int kSectorBytes = 32;
// The most that an instruction moves for one work-item.
inline constexpr int kWidestBytes = 16;

// What one work-item asks for. `byte` is a multiple of the request's size.
struct Touch {
  int item;  // In its warp.
  int64_t byte;
};

// Counts that are scaled up from a sample need not be whole.
struct Traffic {
  double requests = 0;
  // Local memory: the passes beyond the first that banks needed, and the most
  // passes for one request.
  double conflicts = 0;
  int ways = 0;
  // Global memory: the sectors that were moved, and how much of them was used.
  double transactions = 0;
  double useful_bytes = 0;

  void Add(const Traffic& other, double times = 1);
  // It is 1 if nothing was moved.
  double coalescing() const;
};

// Local memory has 32 banks, and each serves one word of 4 bytes in a pass, to
// any number of work-items. Requests of 8 and 16 bytes go by half and quarter
// warps.
Traffic LocalRequest(absl::Span<const Touch> touches, int bytes);

// Global memory, as one work-group sees it. A request moves each sector that it
// touches. The exception is a broadcast, in which several work-items read one
// element and nothing else of its sector: the group pays for that sector once,
// and each of its bytes is useful once.
class GlobalMemory {
 public:
  Traffic Request(const void* buffer, absl::Span<const Touch> touches,
                  int bytes);

 private:
  // For a buffer and a sector, a bit for each byte that has been broadcast.
  absl::flat_hash_map<std::pair<const void*, int64_t>, uint32_t> broadcast_;
};

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_MEMORY_MODEL_H_
