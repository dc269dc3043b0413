#include "driver/inputs/input_remedy.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft {
namespace {

std::string NumPyName(DType dtype) {
  if (dtype == DType::kBool) return "bool";
  if (dtype == DType::kBF16) return "ml_dtypes.bfloat16";
  const char* const integer = IsUnsigned(dtype) ? "uint" : "int";
  return absl::StrCat("np.", IsFloat(dtype) ? "float" : integer,
                      8 * ByteWidth(dtype));
}

bool Fits(const std::vector<Port::Dim>& dims, Extents shape) {
  return std::ranges::equal(dims, shape,
                            [](const Port::Dim& dim, int64_t size) {
                              return dim.size < 0 || dim.size == size;
                            });
}

std::string ShapeRemedy(const std::vector<Port::Dim>& dims, Extents given) {
  if (Fits(dims, given)) return "";
  std::vector<int64_t> shape(given.begin(), given.end());
  const bool lacks_batch = shape.size() + 1 == dims.size();
  if (lacks_batch) {
    shape.insert(shape.begin(), 1);
    if (Fits(dims, shape)) return "add the batch axis with `x[None]`";
  }
  if (!given.empty() && given[0] == 1 && Fits(dims, given.subspan(1)))
    return "remove the first axis with `x[0]`";
  if (shape.size() != 4) return "";
  const char* const batched = lacks_batch ? "x[None]" : "x";
  const char* const also = lacks_batch ? "add the batch axis and " : "";
  if (Fits(dims, {shape[0], shape[3], shape[1], shape[2]}))
    return absl::StrCat(also, "put the channels first with `", batched,
                        ".transpose(0, 3, 1, 2)`");
  if (Fits(dims, {shape[0], shape[2], shape[3], shape[1]}))
    return absl::StrCat(also, "put the channels last with `", batched,
                        ".transpose(0, 2, 3, 1)`");
  return "";
}

}  // namespace

std::string RemedyFor(const Port& input, const Tensor& given) {
  std::vector<std::string> steps;
  if (NumPyName(input.dtype) != NumPyName(given.dtype()))
    steps.push_back(absl::StrCat("convert it with `x.astype(",
                                 NumPyName(input.dtype), ")`"));
  if (input.dims) steps.push_back(ShapeRemedy(*input.dims, given.shape()));
  std::erase(steps, "");
  return absl::StrJoin(steps, ", and ");
}

}  // namespace weft
