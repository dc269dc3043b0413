// Whatever the importer accepts must verify.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "analysis/verifier.h"
#include "frontends/onnx/import.h"
#include "runtime/check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Alone in its folder, so that external data can name no other file.
  static const std::string path = [] {
    std::string folder =
        std::filesystem::temp_directory_path() / "weft-onnx-XXXXXX";
    WEFT_CHECK(mkdtemp(folder.data()) != nullptr);
    return folder + "/model.onnx";
  }();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data),
             static_cast<std::streamsize>(size));
  const auto module = weft::ImportOnnx(path);
  if (!module.ok()) return 0;
  const absl::Status status = weft::Verify(*module);
  WEFT_CHECK(status.ok(), status.message());
  return 0;
}
