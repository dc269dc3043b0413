#include "driver/model_format.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "driver/file_extension.h"

namespace weft {
namespace {

using namespace std::
    string_view_literals;  // NOLINT(google-build-using-namespace)

constexpr size_t kHeadBytes = 64;
// Writers put `ModelProto.ir_version` first, and this is its tag.
constexpr char kOnnxFirstByte = 8;

struct ForeignFormat {
  std::array<std::string_view, 4> extensions;
  size_t magic_offset;
  std::string_view magic;
  std::string_view is;
  std::string_view remedy;
};

constexpr std::string_view kExportFromPyTorch =
    "Load it into its network, and write that with "
    "`torch.onnx.export(network, example_inputs, 'model.onnx')`";
constexpr std::string_view kExportFromKeras =
    "Load it with Keras, and write it with "
    "`model.export('model.onnx', format='onnx')`";

// The first that fits is taken. Several frameworks save zip files.
constexpr ForeignFormat kForeignFormats[] = {
    {{".safetensors"},
     4,
     "\0\0\0\0{"sv,
     "a safetensors file, which holds weights and no graph",
     "For a Hugging Face model, run `optimum-cli export onnx --model FOLDER "
     "OUT`. "
     "For a network of your own, load the weights and call "
     "`torch.onnx.export`"},
    {{".gguf"},
     0,
     "GGUF",
     "a GGUF file, which holds weights and no graph",
     "Export the model that it was made from, with "
     "`optimum-cli export onnx --model NAME OUT`"},
    {{".ort"},
     4,
     "ORTM",
     "in ONNX Runtime's own format",
     "Use the .onnx file that `convert_onnx_models_to_ort` made it from, or "
     "export the model again"},
    {{".tflite"},
     4,
     "TFL3",
     "a TensorFlow Lite model",
     "Convert it with `python -m tf2onnx.convert --tflite FILE --output "
     "model.onnx`"},
    {{".h5", ".hdf5", ".keras"},
     0,
     "\x89HDF",
     "a Keras model",
     kExportFromKeras},
    {{".pt", ".pth", ".pt2", ".ckpt"},
     0,
     "\x80\x02\x8a\x0a",
     "a PyTorch file",
     kExportFromPyTorch},
    {{},
     0,
     "PK\x03\x04",
     "a zip archive, as PyTorch saves",
     kExportFromPyTorch},
};

// Empty for a pipe, since reading would use it up.
std::string HeadOf(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    return "";
  std::string head(kHeadBytes, '\0');
  std::ifstream stream(path, std::ios::binary);
  head.resize(stream.read(head.data(), std::ssize(head)).gcount());
  return head;
}

const ForeignFormat* FindForeign(std::string_view path, std::string_view head) {
  const auto names_it = [&](std::string_view extension) {
    return !extension.empty() && HasExtension(path, extension);
  };
  for (const ForeignFormat& format : kForeignFormats) {
    const size_t offset = std::min(format.magic_offset, head.size());
    if (head.substr(offset).starts_with(format.magic) ||
        (!head.empty() && head[0] != kOnnxFirstByte &&
         std::ranges::any_of(format.extensions, names_it)))
      return &format;
  }
  return nullptr;
}

bool IsBinary(std::string_view head) {
  return std::ranges::any_of(head,
                             [](unsigned char byte) { return byte < '\t'; });
}

}  // namespace

absl::StatusOr<ModelFormat> FormatOfModel(
    const std::string& path, std::optional<std::string_view> bytes) {
  if (path == "-" && !bytes) return ModelFormat::kText;
  const std::string head =
      bytes ? std::string(bytes->substr(0, kHeadBytes)) : HeadOf(path);
  if (const ForeignFormat* foreign = FindForeign(path, head)) {
    return absl::DataLossError(absl::StrCat(
        path, " is ", foreign->is, ". Weft reads ONNX. ", foreign->remedy));
  }
  if (bytes || head.starts_with(kOnnxFirstByte) || HasExtension(path, ".onnx"))
    return ModelFormat::kOnnx;
  if (HasExtension(path, ".so")) return ModelFormat::kLibrary;
  if (HasExtension(path, ".a")) {
    return absl::InvalidArgumentError(absl::StrCat(
        path,
        " is a compiled library, which holds no IR; only a .so can be run"));
  }
  return IsBinary(head) && !HasExtension(path, ".weft") ? ModelFormat::kOnnx
                                                        : ModelFormat::kText;
}

}  // namespace weft
