// Whatever the reader accepts must be written, and read back equal.
#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/check.h"
#include "runtime/npy.h"
#include "runtime/numbers/compare.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto tensor =
      weft::ParseNpy({reinterpret_cast<const char*>(data), size});
  if (!tensor.ok()) return 0;
  std::string bytes = *weft::NpyHeader(*tensor);
  bytes.append(tensor->data_as<const char>(), tensor->byte_size());
  const auto reread = weft::ParseNpy(bytes);
  WEFT_CHECK(reread.ok() && weft::CompareTensors(*reread, *tensor, {}).ok());
  return 0;
}
