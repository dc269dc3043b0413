// The steps that give each iteration of a loop a small buffer of its own, for
// the box that it touches.

#ifndef WEFT_TRANSFORMS_HAND_BUFFER_STEPS_H_
#define WEFT_TRANSFORMS_HAND_BUFFER_STEPS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "transforms/hand/draft.h"

namespace weft::hand {

// Copies the box of `buffer` into `local` before the body of `loop`, and back
// after it if the body writes there. The loop of the copies along axis N is
// `local_N`. With `interleave` above 1, the elements of so many rows lie side
// by side, as a dot instruction reads them.
absl::Status Stage(Draft& draft, std::string_view buffer, std::string_view loop,
                   const std::string& local, int64_t interleave);

// Moves the nest that fills the local `buffer` into `loop`, where it computes
// only the box.
absl::Status ComputeAt(Draft& draft, std::string_view buffer,
                       std::string_view loop);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_BUFFER_STEPS_H_
