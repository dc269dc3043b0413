// The memory of the buffers that one thread's compiled kernels allocate.

#ifndef WEFT_RUNTIME_MACHINE_SCRATCH_H_
#define WEFT_RUNTIME_MACHINE_SCRATCH_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace weft {

// What to reserve when memory has turned out too small for `bytes`. A need that
// grows with each call, as a decoder's does, is then seldom met anew.
int64_t WithHeadroom(int64_t bytes);

// A running function has a frame, with one site for each of its `alloc`
// statements. A site holds its memory until it allocates again, is freed, or
// its frame ends, so no path through a function can leak. Memory that comes
// back is kept for later allocations.
class Scratch {
 public:
  // Memory from elsewhere, with the function that gives it back.
  using Foreign = std::unique_ptr<void, std::function<void(void*)>>;

  // Returns the number of the frame's first site, which `Leave` takes.
  size_t Enter(size_t sites);
  void Leave(size_t frame);

  // Aligned to kTensorAlignment. Null if memory has run out.
  void* Allocate(size_t site, int64_t bytes);
  // Makes an empty site the owner of `memory`.
  void Adopt(size_t site, Foreign memory);
  void Free(size_t site);

  // In use or kept, without foreign memory.
  int64_t reserved_bytes() const;

 private:
  struct Deallocate {
    void operator()(void* data) const;
  };
  struct Block {
    std::unique_ptr<void, Deallocate> data;
    int64_t bytes = 0;
  };
  struct Site {
    Block block;
    Foreign foreign;
  };

  std::vector<Site> sites_;
  std::vector<Block> kept_;  // Smallest first.
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_SCRATCH_H_
