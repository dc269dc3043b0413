// Takes values through a branch or a loop, which carries only arrays. Both arms
// of a branch, or all the steps of a loop, must give arrays that are alike. So
// this keeps the most general form that it has been given.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_CARRIED_VALUES_H_
#define WEFT_FRONTENDS_ONNX_VALUES_CARRIED_VALUES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "frontends/onnx/values/graph_value.h"

namespace weft::onnx_import {

class CarriedValues {
 public:
  // `Flatten` throws this if a tensor's rank is not what it was before.
  struct RanksDiffer {};

  // Calls `build` again whenever a call of `Flatten` within it has made the
  // form more general.
  template <class Build>
  static auto UntilSettled(Build build) {
    while (true) {
      try {
        return build();
      } catch (const Unsettled&) {
        continue;
      }
    }
  }

  Arrays Flatten(const GraphValues& values);
  GraphValues Rebuild(const Arrays& arrays) const;

 private:
  struct Unsettled {};
  struct Form {
    static Form Of(const GraphValue& value);
    // Gives whether that changed it.
    bool Include(const Form& other);

    ValueType type;
    int64_t rank = 0;
    ItemShape items = {};
  };

  std::optional<std::vector<Form>> forms_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_CARRIED_VALUES_H_
