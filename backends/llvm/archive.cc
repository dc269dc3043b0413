#include "backends/llvm/archive.h"

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/llvm/code_generator.h"
#include "backends/llvm/cpu.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ObjectFile.h"
#include "runtime/library/parts.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// AArch64 reaches no further from code to its data.
constexpr size_t kMaxImageBytes = size_t{4000} << 20;

absl::Status ToStatus(llvm::Error error) {
  return error ? absl::InternalError(
                     absl::StrCat("cannot make the library: ",
                                  llvm::toString(std::move(error))))
               : absl::OkStatus();
}

// Defines what runtime/library/embedded.h declares.
absl::StatusOr<std::string> DataObject(const Image& image) {
  const EncodedImage encoded(image);
  if (encoded.size() > kMaxImageBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the model has ", encoded.size() >> 20,
        " MiB of data, but a library holds at most ", kMaxImageBytes >> 20));
  }
  WEFT_ASSIGN_OR_RETURN(
      const llvm_backend::Cpu cpu,
      llvm_backend::FindCpu(image.machine_code.needs.architecture));
  const llvm_backend::CodeGenerator generator(cpu, /*optimize=*/false);
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = generator.NewModule(context);
  const auto define = [&](const char* symbol, llvm::Constant* value) {
    return new llvm::GlobalVariable(
        *module, value->getType(), /*isConstant=*/true,
        llvm::GlobalValue::ExternalLinkage, value, symbol);
  };

  std::vector<llvm::Constant*> pieces;
  for (const std::string_view piece : encoded.pieces())
    pieces.push_back(
        llvm::ConstantDataArray::getString(context, piece, /*AddNull=*/false));
  llvm::GlobalVariable* const bytes = define(
      "bytes", llvm::ConstantStruct::getAnon(context, pieces, /*Packed=*/true));
  bytes->setLinkage(llvm::GlobalValue::PrivateLinkage);
  bytes->setAlignment(llvm::Align(kTensorAlignment));
  // The linker then keeps it from coming between the code and its other data.
  bytes->setCodeModel(llvm::CodeModel::Large);
  define("weft_image", bytes);
  define(
      "weft_image_size",
      llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), encoded.size()));

  std::vector<llvm::Constant*> kernels;
  for (const std::string& symbol : image.machine_code.symbols) {
    kernels.push_back(llvm::cast<llvm::Constant>(
        module->getOrInsertFunction(symbol, llvm::Type::getVoidTy(context))
            .getCallee()));
  }
  define("weft_kernels",
         llvm::ConstantArray::get(
             llvm::ArrayType::get(bytes->getType(), kernels.size()), kernels));
  return generator.Emit(*module, LLVMObjectFile);
}

// A dot keeps a symbol apart from all that C code can define. No symbol can be
// interposed, or two plugins with models of one name would share the first.
absl::Status QualifySymbols(std::string& object, std::string_view name) {
  auto file = llvm::object::ObjectFile::createObjectFile(
      llvm::MemoryBufferRef(object, ""));
  WEFT_RETURN_IF_ERROR(ToStatus(file.takeError()));
  llvm::objcopy::ConfigManager config;
  std::deque<std::string> names;
  llvm::objcopy::NameMatcher exported;
  llvm::objcopy::NameMatcher hidden;
  for (const llvm::object::SymbolRef& symbol : (*file)->symbols()) {
    const std::string_view old = llvm::cantFail(symbol.getName());
    if (!old.starts_with("weft_")) continue;
    const bool is_entry = old == "weft_library";
    config.Common.SymbolsToRename[old] =
        names.emplace_back(is_entry ? absl::StrCat(name, "_library")
                                    : absl::StrCat(old, ".", name));
    llvm::cantFail((is_entry ? exported : hidden)
                       .addMatcher(llvm::objcopy::NameOrPattern::create(
                           old, llvm::objcopy::MatchStyle::Literal,
                           [](llvm::Error error) { return error; })));
  }
  config.ELF.SymbolsToSetVisibility = {{exported, llvm::ELF::STV_PROTECTED},
                                       {hidden, llvm::ELF::STV_HIDDEN}};
  std::string renamed;
  llvm::raw_string_ostream stream(renamed);
  WEFT_RETURN_IF_ERROR(
      ToStatus(llvm::objcopy::executeObjcopyOnBinary(config, **file, stream)));
  object = std::move(renamed);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> MakeArchive(Image image, std::string_view name) {
  std::vector<std::string> objects =
      std::exchange(image.machine_code.objects, {});
  objects.emplace_back(RuntimeObject(image.machine_code.needs.architecture,
                                     image.device_code.has_value()));
  if (objects.back().empty())
    return absl::UnimplementedError(
        "a library for OpenCL can only be for an x86-64 host");
  WEFT_ASSIGN_OR_RETURN(objects.emplace_back(), DataObject(image));
  image = Image();

  std::deque<std::string> member_names;
  std::vector<llvm::NewArchiveMember> members;
  for (std::string& object : objects) {
    WEFT_RETURN_IF_ERROR(QualifySymbols(object, name));
    members.emplace_back(llvm::MemoryBufferRef(
        object,
        member_names.emplace_back(absl::StrCat("part", members.size(), ".o"))));
  }
  std::string archive;
  llvm::raw_string_ostream stream(archive);
  WEFT_RETURN_IF_ERROR(ToStatus(llvm::writeArchiveToStream(
      stream, members, llvm::SymtabWritingMode::NormalSymtab,
      llvm::object::Archive::K_GNU,
      /*Deterministic=*/true, /*Thin=*/false)));
  return archive;
}

}  // namespace weft
