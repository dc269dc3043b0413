// The functions on arrays that the package's Python half needs.

#include <pybind11/stl.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/fixed_array.h"
#include "driver/cache/digest.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/dlpack_capsule.h"
#include "python/native/gil.h"
#include "runtime/dlpack.h"
#include "runtime/strings.h"
#include "runtime/system/large_stack.h"

namespace weft::python {
namespace {

constexpr size_t kHashingStackBytes = size_t{64} << 10;
// Less than this is hashed sooner than a thread starts.
constexpr int64_t kBytesPerThread = int64_t{2} << 20;

// Shares the memory of `source`, unless that is strided or unaligned.
py::object AsArray(py::handle source, const std::string& name) {
  // Only the array holds this, so it is destroyed under the GIL.
  const auto borrowed = std::make_shared<BorrowedTensor>();
  const Tensor view = borrowed->Read(source, name, std::nullopt);
  return ToArray(
      Tensor::Wrap(view.dtype(), view.shape(), view.data(), borrowed),
      borrowed->is_writable() ? Access::kWrite : Access::kRead);
}

void RelabelAsBFloat16(py::handle capsule) {
  DLTensor* const tensor = PeekAtCapsule(capsule).tensor;
  if (tensor == nullptr || tensor->dtype.bits != 16)
    throw py::value_error("expected a capsule of 16-bit elements");
  tensor->dtype = ToDLDataType(DType::kBF16);
}

std::vector<std::string> DigestsOf(const py::list& arrays, int64_t threads) {
  absl::FixedArray<BorrowedTensor> borrowed(arrays.size());
  std::vector<Tensor> tensors;
  int64_t bytes = 0;
  for (size_t i = 0; i < borrowed.size(); ++i) {
    tensors.push_back(borrowed[i].Read(arrays[i], "a weight", std::nullopt));
    bytes += tensors.back().byte_size();
  }
  std::vector<std::string> digests(tensors.size());
  std::atomic<size_t> next = 0;
  const WithoutGil released;
  RaiseIfError(CallOnThreads(std::min(threads, 1 + (bytes / kBytesPerThread)),
                             kHashingStackBytes, [&] {
                               for (size_t i = next++; i < tensors.size();
                                    i = next++)
                                 digests[i] = DigestOfTensor(tensors[i]);
                               return absl::OkStatus();
                             }));
  return digests;
}

// The rows of bytes that hold strings, padded with zeros, as a flat list.
py::list StringsOf(py::handle array) {
  BorrowedTensor borrowed;
  const Tensor rows = borrowed.Read(array, "strings", DType::kU8);
  if (rows.dtype() != DType::kU8 || rows.rank() == 0)
    throw py::value_error("expected rows of bytes");
  const py::list strings(StringCount(rows));
  for (size_t i = 0; i < strings.size(); ++i)
    strings[i] = py::str(StringAt(rows, static_cast<int64_t>(i)));
  return strings;
}

// A dict for each row of `values`, as a classifier gives its probabilities.
py::list MapsOf(const py::list& keys, py::handle values) {
  BorrowedTensor borrowed;
  const Tensor rows = borrowed.Read(values, "values", DType::kF32);
  if (rows.dtype() != DType::kF32 || rows.rank() != 2 ||
      std::cmp_not_equal(rows.shape()[1], keys.size()))
    throw py::value_error("expected a float for each key in each row");
  const auto* value = static_cast<const float*>(rows.data());
  const py::list maps(rows.shape()[0]);
  for (size_t i = 0; i < maps.size(); ++i) {
    const py::dict map;
    for (const py::handle key : keys) map[key] = *value++;
    maps[i] = map;
  }
  return maps;
}

}  // namespace

void BindArrays(py::module_& module) {
  module.def("strings_of", &StringsOf);
  module.def("maps_of", &MapsOf);
  module.def("as_array", &AsArray);
  module.def("relabel_as_bfloat16", &RelabelAsBFloat16);
  module.def("digests", &DigestsOf);
}

}  // namespace weft::python
