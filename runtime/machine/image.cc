#include "runtime/machine/image.h"

#include <cstring>
#include <map>
#include <tuple>
#include <type_traits>
#include <utility>

#include "runtime/check.h"
#include "runtime/seeds.h"
#include "runtime/state.h"

namespace weft {
namespace {

// A structured binding stops compiling when its struct gains a field.
#define WEFT_FIELDS(Type, ...)    \
  auto FieldsOf(Type& value) {    \
    auto& [__VA_ARGS__] = value;  \
    return std::tie(__VA_ARGS__); \
  }
WEFT_FIELDS(Image, interface, program, machine_code, device_code)
WEFT_FIELDS(Interface, signature, output_names, inputs, outputs, obstacle,
            input_groups, output_groups, defaults, takes_seed, may_refuse,
            state)
WEFT_FIELDS(StatePort, update, axis)
WEFT_FIELDS(PortGroup, name, type, port_count)
WEFT_FIELDS(Port, name, form, dtype, dims)
WEFT_FIELDS(Port::Dim, size, name)
WEFT_FIELDS(MachineCode, needs, symbols, objects)
WEFT_FIELDS(InstructionSet, architecture, extensions)
WEFT_FIELDS(Program, routines, constants, kernels, externs, patterns, messages,
            places)
WEFT_FIELDS(Program::Kernel, name, result_count)
WEFT_FIELDS(Program::Extern, name, result)
WEFT_FIELDS(Program::Place, location, excerpt)
WEFT_FIELDS(ExternResultType, tag, dtype)
WEFT_FIELDS(Routine, name, is_adapter, param_count, register_count, arena_count,
            constant_words, code, operands, release_order)
WEFT_FIELDS(Routine::Word, target, scalar)
WEFT_FIELDS(Instruction, opcode, dtype, result, immediate, first_operand,
            operand_count, dead_objects, place)
WEFT_FIELDS(ValuePattern, form, dtype, length, adapters)
WEFT_FIELDS(Message, pieces)
WEFT_FIELDS(Message::Piece, shows, text)
WEFT_FIELDS(TupleValue, items)
WEFT_FIELDS(ScalarValue, dtype, scalar)
WEFT_FIELDS(ShapeValue, dims)
WEFT_FIELDS(TypeName, text)
WEFT_FIELDS(opencl::DeviceCode, source, kernels, general_source, general_stages,
            messages, needs_subnormals, needs_f64, needs_exact_division,
            parameter_bytes)
WEFT_FIELDS(opencl::DeviceKernel, slots, results, stages)
WEFT_FIELDS(opencl::Slot, dtype, is_buffer, is_mutable)
WEFT_FIELDS(opencl::Stage, name, terms, groups, items, heap, needs_spare_heap,
            may_fail, arguments, table, pack, general)
WEFT_FIELDS(opencl::Argument, form, source, alignment)
WEFT_FIELDS(opencl::PackedSlot, slot, shape)
WEFT_FIELDS(opencl::BufferShape, dtype, dims)
WEFT_FIELDS(opencl::Term, form, first, second, op, assumption)
#undef WEFT_FIELDS

template <class T>
concept PlainBytes =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_union_v<T>;

// Writing and reading are one walk, in which `Derived` moves the bytes. A
// writer leaves what it walks unchanged.
template <class Derived>
class Transfer {
 public:
  template <class T>
  void operator()(T& value) {
    if constexpr (PlainBytes<T>) {
      self().Bytes(&value, sizeof(value));
    } else {
      std::apply([&](auto&... fields) { ((*this)(fields), ...); },
                 FieldsOf(value));
    }
  }

  void operator()(std::string& text) {
    self().Length(text);
    self().Bytes(text.data(), text.size());
  }

  template <class T>
  void operator()(std::vector<T>& items) {
    self().Length(items);
    for (T& item : items) (*this)(item);
  }

  template <class T>
  void operator()(std::optional<T>& item) {
    bool is_present = item.has_value();
    (*this)(is_present);
    if (is_present) (*this)(item ? *item : item.emplace());
  }

  void operator()(Tensor& tensor) {
    DType dtype = tensor.dtype();
    std::vector<int64_t> shape(tensor.shape().begin(), tensor.shape().end());
    (*this)(dtype);
    (*this)(shape);
    self().Elements(tensor, dtype, shape);
  }

  // Handles and closures are never constants.
  void operator()(Value& value) {
    size_t index = value.index();
    (*this)(index);
    WEFT_CHECK((Alternative<TupleValue>(value, index) ||
                Alternative<ScalarValue>(value, index) ||
                Alternative<Tensor>(value, index) ||
                Alternative<ShapeValue>(value, index) ||
                Alternative<std::string>(value, index) ||
                Alternative<TypeName>(value, index)));
  }

 private:
  friend Derived;
  Transfer() = default;

  template <class T>
  bool Alternative(Value& value, size_t index) {
    if (Value(T()).index() != index) return false;
    if (value.index() != index) value = T();
    (*this)(std::get<T>(value));
    return true;
  }

  Derived& self() { return static_cast<Derived&>(*this); }
};

size_t AlignedUp(size_t offset) {
  return (offset + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
}

class ImageReader : public Transfer<ImageReader> {
 public:
  ImageReader(std::string_view bytes, std::shared_ptr<const void> owner)
      : bytes_(bytes), owner_(std::move(owner)) {}

  bool is_whole() const { return is_intact_ && position_ == bytes_.size(); }

  void Bytes(void* data, size_t size) {
    if (!Has(position_, size)) return;
    std::memcpy(data, bytes_.data() + position_, size);
    position_ += size;
  }

  void Length(auto& items) {
    size_t length = 0;
    (*this)(length);
    if (Has(position_, length)) items.resize(length);
  }

  void Elements(Tensor& tensor, DType dtype, Extents shape) {
    size_t offset = 0;
    (*this)(offset);
    const size_t size = CheckedByteSize(dtype, shape).value_or(-1);
    if (!Has(offset, size)) return;
    tensor = Tensor::Wrap(dtype, shape,
                          const_cast<char*>(bytes_.data()) + offset, owner_);
    position_ = std::max(position_, offset + size);
  }

 private:
  bool Has(size_t offset, size_t size) {
    is_intact_ &= offset <= bytes_.size() && size <= bytes_.size() - offset;
    return is_intact_;
  }

  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
  size_t position_ = 0;
  bool is_intact_ = true;
};

}  // namespace

class EncodedImage::Writer : public Transfer<Writer> {
 public:
  explicit Writer(EncodedImage& out) : out_(out) {
    out_.pieces_.emplace_back();
  }

  void Bytes(const void* data, size_t size) {
    out_.pieces_.back().text.append(static_cast<const char*>(data), size);
    out_.size_ += size;
  }

  void Length(const auto& items) {
    size_t length = items.size();
    (*this)(length);
  }

  // Where they lie, and then the elements themselves unless they came earlier.
  void Elements(const Tensor& tensor, DType /*dtype*/,
                const std::vector<int64_t>& /*shape*/) {
    auto [known, is_new] =
        offsets_.try_emplace({tensor.data(), tensor.byte_size()},
                             AlignedUp(out_.size_ + sizeof(size_t)));
    (*this)(known->second);
    if (!is_new) return;
    Piece& piece = out_.pieces_.back();
    piece.text.append(known->second - out_.size_, '\0');
    piece.tensor = std::string_view(tensor.data_as<char>(), tensor.byte_size());
    out_.size_ = known->second + piece.tensor.size();
    out_.pieces_.emplace_back();
  }

 private:
  EncodedImage& out_;
  std::map<std::pair<const void*, int64_t>, size_t> offsets_;
};

EncodedImage::EncodedImage(const Image& image) {
  Writer write(*this);
  write(const_cast<Image&>(image));
}

std::vector<std::string_view> EncodedImage::pieces() const {
  std::vector<std::string_view> all;
  for (const auto& [text, tensor] : pieces_)
    all.insert(all.end(), {text, tensor});
  return all;
}

absl::StatusOr<Image> DecodeImage(std::string_view bytes,
                                  std::shared_ptr<const void> owner) {
  Image image;
  ImageReader reader(bytes, std::move(owner));
  reader(image);
  if (!reader.is_whole())
    return absl::InvalidArgumentError("the compiled model is damaged");
  return image;
}

Model MakeModel(std::shared_ptr<const Image> image, LinkedKernels kernels) {
  const std::shared_ptr<const Program> program(image, &image->program);
  return WithState(
      WithSeeds({.interface = image->interface,
                 .new_context =
                     [program, kernels = std::move(kernels)](int threads) {
                       return MakeProgramContext(
                           program, kernels, kernels.accelerator ? 1 : threads);
                     },
                 .image = std::move(image)}));
}

}  // namespace weft
