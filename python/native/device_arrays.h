// `weft.DeviceArray`.

#ifndef WEFT_PYTHON_NATIVE_DEVICE_ARRAYS_H_
#define WEFT_PYTHON_NATIVE_DEVICE_ARRAYS_H_

#include "python/native/errors.h"
#include "runtime/tensor.h"

namespace weft::python {

void BindDeviceArrays(py::module_& module);

py::handle DeviceArrayClass();

// The tensor that a context takes for `object`. Null if that is no such array.
const Tensor* HandleOfDeviceArray(py::handle object);

py::object ToDeviceArray(const Tensor& tensor);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_DEVICE_ARRAYS_H_
