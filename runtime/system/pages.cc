#include "runtime/system/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace weft {
namespace {

void AdviseWholePages(void* data, size_t bytes, size_t page, int advice) {
  if (std::align(page, page, data, bytes) != nullptr)
    madvise(data, bytes - (bytes % page), advice);
}

}  // namespace

void PreferHugePages(void* data, size_t bytes) {
  AdviseWholePages(data, bytes, size_t{2} << 20, MADV_HUGEPAGE);
}

void ForgetPages(std::string_view mapped) {
  AdviseWholePages(const_cast<char*>(mapped.data()), mapped.size(),
                   sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}

}  // namespace weft
