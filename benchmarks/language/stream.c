// Reads memory as fast as one thread can.

#include <stddef.h>

typedef long Line __attribute__((vector_size(64), aligned(8)));

// Several streams keep more lines on their way than one does.
enum { kStreams = 4 };

// The result depends on every line, so that none is skipped.
long read_all(const Line* lines, size_t bytes) {
  const size_t count = bytes / sizeof(Line) / kStreams;
  Line seen = {0};
  for (size_t i = 0; i < count; i++) {
    for (size_t stream = 0; stream < kStreams; stream++)
      seen |= lines[(stream * count) + i];
  }
  return __builtin_reduce_or(seen);
}
