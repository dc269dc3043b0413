#include "ir/nodes/kind.h"

#include <atomic>
#include <mutex>

#include "ir/nodes/stmts.h"
#include "runtime/check.h"

namespace weft {
namespace {

constinit std::atomic<size_t> kind_count =
    static_cast<size_t>(Kind::kFirstRegistered);

}  // namespace

#define WEFT_DESCRIBE(Name) internal::DescribeKind<Name>(),
constinit std::array<KindInfo, kMaxKinds> internal::kind_table = {
    WEFT_KINDS(WEFT_DESCRIBE)};
#undef WEFT_DESCRIBE

Kind RegisterKind(const KindInfo& info) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const size_t index = kind_count;
  WEFT_CHECK(index < kMaxKinds, "too many node kinds");
  for (size_t i = 0; i < index; ++i) {
    WEFT_CHECK(internal::kind_table[i].name != info.name,
               "two node kinds are named ", info.name);
  }
  internal::kind_table[index] = info;
  kind_count = index + 1;
  return static_cast<Kind>(index);
}

size_t KindCount() { return kind_count; }

}  // namespace weft
