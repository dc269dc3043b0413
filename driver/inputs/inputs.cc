#include "driver/inputs/inputs.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "driver/file_extension.h"
#include "driver/inputs/input_remedy.h"
#include "driver/inputs/literal_value.h"
#include "driver/inputs/npz.h"
#include "driver/interface.h"
#include "driver/load.h"
#include "frontends/onnx/test_data.h"
#include "ir/free_variables.h"
#include "ir/text/printer.h"
#include "ir/type_lattice.h"
#include "runtime/npy.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "runtime/tensor_forms.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

// A tensor that was read from a file, or the text of a literal.
using Source = std::variant<Tensor, std::string>;

// A type such as `f32[2, 3]`, where it is given in place of a tensor. Otherwise
// null.
Type TypeToSeed(const Source& source, const Var& param) {
  const auto* text = std::get_if<std::string>(&source);
  if (text == nullptr || !text->ends_with(']') ||
      !param.type().Is<TensorType>())
    return {};
  const size_t bracket = text->find('[');
  const std::optional<DType> dtype = ParseDType(text->substr(0, bracket));
  if (!dtype) return {};
  std::vector<int64_t> shape;
  for (const std::string& word : std::vector<std::string>(
           absl::StrSplit(text->substr(bracket), absl::ByAnyChar("[, ]"),
                          absl::SkipEmpty()))) {
    if (!absl::SimpleAtoi(word, &shape.emplace_back())) return {};
  }
  if (!CheckedByteSize(*dtype, shape).ok()) return {};
  return TensorType::Static(*dtype, shape);
}

class ArgumentBuilder {
 public:
  ArgumentBuilder(List<Var> params, Names names)
      : params_(params),
        names_(names),
        sources_(params.size()),
        args_(params.size()) {
    for (size_t i = 0; i < params_.size(); ++i)
      positions_[params_[i].name()] = i;
  }

  absl::StatusOr<std::vector<Value>> Build(List<NamedInput> inputs,
                                           MissingInputs missing) && {
    for (const NamedInput& input : inputs) WEFT_RETURN_IF_ERROR(Add(input));
    if (missing == MissingInputs::kRefuse)
      WEFT_RETURN_IF_ERROR(CheckNoneIsMissing());
    // Those whose shapes are plain to see go first, as they bind the symbols.
    for (const bool from_files : {true, false}) {
      for (size_t i = 0; i < params_.size(); ++i) {
        const std::optional<Source>& source = sources_[i];
        if (!source || std::holds_alternative<Tensor>(*source) != from_files)
          continue;
        const Type wanted = missing == MissingInputs::kSeed
                                ? TypeToSeed(*source, params_[i])
                                : Type();
        WEFT_ASSIGN_OR_RETURN(args_[i],
                              wanted ? Seed(Var(params_[i].name(), wanted))
                                     : ValueOf(*source, params_[i]));
        WEFT_RETURN_IF_ERROR(Accept(i));
      }
    }
    for (size_t i = 0; i < params_.size(); ++i) {
      if (!sources_[i]) {
        WEFT_ASSIGN_OR_RETURN(args_[i], Seed(params_[i]));
      }
      // Again, now that every dimension can be evaluated.
      WEFT_RETURN_IF_ERROR(Accept(i));
    }
    return std::move(args_);
  }

 private:
  template <class... Pieces>
  absl::Status Refuse(const Pieces&... pieces) const {
    std::string text = absl::StrCat(pieces..., "\nThe model expects",
                                    params_.empty() ? " no inputs." : ":");
    for (const Var& param : params_) {
      absl::StrAppend(&text, "\n  ", param.name(), ": ", Print(param.type()));
    }
    return absl::InvalidArgumentError(text);
  }

  absl::Status Add(const NamedInput& input) {
    const auto& [name, source] = input;
    if (HasExtension(source, ".npz")) return AddArchive(input);
    if (!HasExtension(source, ".npy") && !HasExtension(source, ".pb"))
      return Set(name, source);
    // A wrong name is the likelier fault, so it is reported first.
    WEFT_RETURN_IF_ERROR(Set(name, Tensor()));
    absl::StatusOr<Tensor> tensor = ReadTensorFile(source);
    if (!tensor.ok())
      return WithContext(tensor.status(),
                         absl::StrCat("the input `", name, "`"));
    sources_[positions_.at(name)] = *std::move(tensor);
    return absl::OkStatus();
  }

  // With a name, the archive gives its array of that name, or its only one.
  absl::Status AddArchive(const NamedInput& input) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays,
                          ReadNpz(input.source));
    if (!input.name.empty()) {
      for (const auto& [name, tensor] : arrays) {
        if (name == input.name || arrays.size() == 1)
          return tensor.ok() ? Set(input.name, *tensor) : tensor.status();
      }
      return Refuse(input.source, " has no array `", input.name, "`");
    }
    for (const auto& [name, tensor] : arrays) {
      WEFT_RETURN_IF_ERROR(tensor.status());
      WEFT_RETURN_IF_ERROR(
          WithContext(Set(InputNameOf(name), *tensor), input.source));
    }
    return absl::OkStatus();
  }

  // `numpy.savez` calls the arrays that it is given by position `arr_0` and so
  // on.
  std::string InputNameOf(const std::string& array) const {
    size_t position = 0;
    const bool is_positional = !positions_.contains(array) &&
                               array.starts_with("arr_") &&
                               absl::SimpleAtoi(array.substr(4), &position) &&
                               position < params_.size();
    return is_positional ? params_[position].name() : array;
  }

  absl::Status Set(const std::string& name, Source source) {
    const auto found = positions_.find(name);
    if (found == positions_.end())
      return Refuse("there is no input `", name, "`");
    if (std::exchange(sources_[found->second], std::move(source)))
      return Refuse("the input `", name, "` is given twice");
    return absl::OkStatus();
  }

  absl::Status CheckNoneIsMissing() const {
    for (size_t i = 0; i < params_.size(); ++i) {
      if (sources_[i]) continue;
      const std::string& name = params_[i].name();
      return Refuse("the input `", name, "` is missing; give it with --input ",
                    name, "=FILE.npy");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Value> ValueOf(const Source& given, const Var& param) const {
    if (const auto* tensor = std::get_if<Tensor>(&given))
      return AdaptTensor(*tensor, param.type());
    const auto& source = std::get<std::string>(given);
    const std::string subject = absl::StrCat("the input `", param.name(), "`");
    const absl::StatusOr<Literal> literal = ParseLiteral(source);
    absl::StatusOr<Value> value =
        literal.ok() ? LiteralValue(*literal, param.type(), symbols_)
                     : literal.status();
    if (value.ok()) return value;
    if (std::error_code absent;
        std::filesystem::is_regular_file(source, absent)) {
      return Refuse(
          subject, ": ", source,
          " is not a .npy file or a .pb file; save the array with numpy.save");
    }
    return Refuse(subject,
                  " is not a .npy file, a .pb file or a valid literal: ",
                  value.status().message());
  }

  absl::Status Accept(size_t i) {
    const Var& param = params_[i];
    // A symbol that a wrong input has bound would only confuse the message.
    const std::string expected = symbols_.Describe(param.type());
    if (symbols_.Accept(args_[i], param) ||
        (names_ == Names::kMayDiffer &&
         symbols_.Fits(args_[i], EraseVariables(param.type(), [](const Var&) {
                         return true;
                       }))))
      return absl::OkStatus();
    const auto* const tensor = std::get_if<Tensor>(&args_[i]);
    const std::optional<Port> port = DescribePort(param.name(), param.type());
    const std::string remedy =
        tensor != nullptr && port ? RemedyFor(*port, *tensor) : "";
    return Refuse("the input `", param.name(), "` must be ", expected,
                  ", but is ", FormatValueType(args_[i]),
                  remedy.empty() ? "" : "; ", remedy);
  }

  absl::StatusOr<Value> Seed(const Var& param) {
    const Type& type = param.type();
    if (type.Is<ScalarType>() && IsFloat(type.dtype())) {
      return ScalarValue{type.dtype(), Draw(type.dtype())};
    }
    if (!type.Is<TensorType>() || !type.As<TensorType>().is_complete()) {
      return Refuse("the input `", param.name(),
                    "` cannot be made up; give it with --input");
    }
    for (const Var& symbol : FreeVariables(type)) {
      if (symbols_.Evaluate(symbol)) continue;
      return Refuse("the dimension `", symbol.name(), "` of the input `",
                    param.name(), "` is symbolic; fix it with --dim ",
                    symbol.name(),
                    "=N when compiling, or give the input with --input");
    }
    std::vector<int64_t> shape;
    for (const Expr& dim : DimsOf(param)) {
      shape.push_back(symbols_.Evaluate(dim).value_or(-1));
    }
    WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype(), shape));
    for (int64_t i = 0; i < tensor.size(); ++i) {
      tensor.Set(i, Draw(type.dtype()));
    }
    return tensor;
  }

  Scalar Draw(DType dtype) {
    const auto bits = static_cast<int64_t>(random_());
    if (!IsFloat(dtype)) return {.i = bits & 1};
    return {.f = RoundToFloat(dtype, static_cast<double>(bits) * 0x1p-63)};
  }

  List<Var> params_;
  Names names_;
  absl::flat_hash_map<std::string, size_t> positions_;
  std::vector<std::optional<Source>> sources_;
  std::vector<Value> args_;
  SymbolBindings symbols_;
  std::mt19937_64 random_;
};

}  // namespace

absl::StatusOr<std::vector<Value>> BuildArguments(List<Var> params,
                                                  List<NamedInput> inputs,
                                                  MissingInputs missing,
                                                  Names names) {
  return ArgumentBuilder(params, names).Build(inputs, missing);
}

absl::StatusOr<std::set<std::string>> NamesIn(List<NamedInput> inputs) {
  std::set<std::string> names;
  for (const NamedInput& input : inputs) {
    names.insert(input.name);
    if (!input.name.empty()) continue;
    WEFT_ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays,
                          ReadNpz(input.source));
    for (const NamedTensor& array : arrays) names.insert(array.name);
  }
  return names;
}

absl::StatusOr<Tensor> ReadTensorFile(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  if (IsGitLfsPointer(bytes)) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, " is a Git LFS pointer; fetch the file with `git lfs pull`"));
  }
  absl::StatusOr<Tensor> tensor =
      HasExtension(path, ".pb") ? ParseTensorProto(bytes) : ParseNpy(bytes);
  if (!tensor.ok()) return WithContext(tensor.status(), path);
  return tensor;
}

Value AdaptTensor(Tensor tensor, const Type& type) {
  using enum Port::Form;
  if (type.Is<ShapeType>())
    return FromTensorForm(std::move(tensor), kShape, DType::kI64);
  if (type.Is<ScalarType>())
    return FromTensorForm(std::move(tensor), kScalar, type.dtype());
  const bool has_dtype =
      type.Is<TensorType>() && type.As<TensorType>().has_dtype();
  return has_dtype ? FromTensorForm(std::move(tensor), kTensor, type.dtype())
                   : tensor;
}

}  // namespace weft
