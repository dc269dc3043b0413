// The names of weights. A name lives in the deleter of a tensor's owner, so it
// follows the elements through every pass, and no comparison of nodes sees it.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "ir/text/spelling.h"

namespace weft::text {
namespace {

struct NamedOwner {
  void operator()(const void* /*elements*/) { owner.reset(); }

  std::shared_ptr<const void> owner;
  std::string name;
  int64_t byte_size;
};

}  // namespace

Tensor WithName(const Tensor& tensor, std::string name) {
  return Tensor::Wrap(
      tensor.dtype(), tensor.shape(), tensor.data(),
      {tensor.data(),
       NamedOwner{tensor.owner(), std::move(name), tensor.byte_size()}});
}

std::string NameOf(const Constant& constant) {
  const Tensor& tensor = constant.tensor();
  const auto* named = std::get_deleter<NamedOwner>(tensor.owner());
  // A view of a part shares the owner, but is another weight.
  return named != nullptr && named->byte_size == tensor.byte_size()
             ? named->name
             : "";
}

}  // namespace weft::text
