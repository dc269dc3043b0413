#include "python/native/device_arrays.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "python/native/arrays.h"
#include "python/native/gil.h"
#include "runtime/device_tensor.h"

namespace weft::python {
namespace {

// Every argument of every call is compared with it.
constinit PyObject* device_array_class = nullptr;

py::object ToNumPy(const DeviceTensor& tensor) {
  absl::StatusOr<Tensor> host;
  {
    const WithoutGil released;
    host = tensor.ToHost();
  }
  return ToArray(ValueOrRaise(std::move(host)), Access::kWrite);
}

DeviceTensor FromArray(py::handle array) {
  if (const Tensor* handle = HandleOfDeviceArray(array))
    return ValueOrRaise(DeviceTensor::From(*handle));
  BorrowedTensor borrowed;
  return ValueOrRaise(
      DeviceTensor::From(borrowed.Read(array, "array", std::nullopt)));
}

}  // namespace

void BindDeviceArrays(py::module_& module) {
  py::class_<DeviceTensor> bound(
      module, "DeviceArray", py::is_final(),
      "An array that stays on an OpenCL device between calls, and never "
      "changes.\n\n`DeviceArray(array)` copies an array. A model of any target "
      "takes one as an input, and\n`Model.run` gives them under `on_device`. "
      "`numpy.asarray` copies one back.");
  bound.attr("__module__") = "weft";
  bound.def(py::init(&FromArray), py::arg("array"))
      .def_property_readonly("shape",
                             [](const DeviceTensor& self) {
                               py::list sizes;
                               for (const int64_t size : self.shape())
                                 sizes.append(size);
                               return py::tuple(sizes);
                             })
      .def_property_readonly(
          "dtype",
          [](const DeviceTensor& self) {
            return py::module_::import("weft._arrays")
                .attr("numpy_dtype")(DTypeName(self.dtype()));
          })
      .def(
          "__array__",
          // NumPy itself casts the result to `dtype`.
          [](const DeviceTensor& self, py::handle /*dtype*/, py::handle copy) {
            if (copy.is(py::bool_(false)))
              throw py::value_error("a DeviceArray is read only by copying it");
            return ToNumPy(self);
          },
          py::arg("dtype") = py::none(), py::arg("copy") = py::none())
      .def("__reduce__",
           [](const DeviceTensor& self) {
             return py::make_tuple(DeviceArrayClass(),
                                   py::make_tuple(ToNumPy(self)));
           })
      .def("__repr__", [](const DeviceTensor& self) {
        return "<weft.DeviceArray " +
               FormatTensorType(self.dtype(), self.shape()) + ">";
      });
  device_array_class = bound.release().ptr();
}

py::handle DeviceArrayClass() { return device_array_class; }

const Tensor* HandleOfDeviceArray(py::handle object) {
  if (!py::type::handle_of(object).is(DeviceArrayClass())) return nullptr;
  return &internal::HandleOf(object.cast<const DeviceTensor&>());
}

py::object ToDeviceArray(const Tensor& tensor) {
  return py::cast(ValueOrRaise(DeviceTensor::From(tensor)));
}

}  // namespace weft::python
