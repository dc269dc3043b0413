// Seeded choices that are the same with every standard library.

#ifndef WEFT_CHECKING_FUZZ_DICE_H_
#define WEFT_CHECKING_FUZZ_DICE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string_view>

namespace weft {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int Below(size_t limit) { return static_cast<int>(engine_() % limit); }
  // Both ends are possible.
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool OneIn(int chances) { return Below(chances) == 0; }

  template <class Range>
  auto Pick(const Range& range) {
    return std::data(range)[Below(std::size(range))];
  }
  template <class T>
  T Pick(std::initializer_list<T> list) {
    return list.begin()[Below(list.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_DICE_H_
