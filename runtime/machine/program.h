// Host programs: what the funcs of a module become on a compiled target. A
// program is plain data for a small register machine, and is never changed once
// built. runtime/machine/program_context.h runs it.

#ifndef WEFT_RUNTIME_MACHINE_PROGRAM_H_
#define WEFT_RUNTIME_MACHINE_PROGRAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/dtype.h"
#include "runtime/externs.h"
#include "runtime/scalar.h"
#include "runtime/value.h"

namespace weft {

// A register of one routine. It holds either a word, which is a scalar or an
// address, or an object, which is a reference to a `Value`.
using Register = uint32_t;

// In the comments, `x` is the immediate. Jumps only go forward, and only kLoop
// repeats.
enum class Opcode : uint8_t {
  kMove,     // (a)
  kSelect,   // (condition, if_true, if_false)
  kUnary,    // (a): the UnaryOp x.
  kBinary,   // (a, b): the BinaryOp x.
  kCompare,  // (a, b): the CompareOp x.
  kCast,     // (a): from the DType x.

  kJump,    // To instruction x.
  kJumpIf,  // (condition)
  kFail,    // (what the message shows...): messages[x].
  kReturn,  // (a)

  kConstant,   // constants[x]
  kBox,        // (word): a scalar as an object.
  kUnbox,      // (scalar object)
  kMatches,    // (object): whether it fits patterns[x].
  kDim,        // (tensor or shape): dimension x.
  kShapeOf,    // (tensor)
  kHasShape,   // (tensor, shape)
  kMakeShape,  // (dims...)
  kMakeTuple,  // (objects...)
  kItem,       // (tuple): item x.

  // If x is not 0, these two make the entry's result x - 1, counting flatly.
  kAllocate,  // (dims...): an unwritten tensor.
  kClone,     // (tensor), or the tensor itself if nothing else will see it.
  kElement,   // (tensor, subscripts...), which are checked.
  kAddress,   // (tensor or handle)
  kByteSize,  // (dims...), which are checked as for an allocation.
  kSizeOf,    // (tensor): its bytes.
  kArena,     // (bytes): the frame's arena x, which is kept between calls.
  kWrap,  // (owner, address, dims...): a tensor inside it. x is 0 for an arena.

  kMakeClosure,  // (captures...): called through the adapter routines[x].
  kCapture,      // (closure): capture x.

  kCall,         // (arguments...): routines[x].
  kCallClosure,  // (closure, objects...)
  kLoop,  // (closure): while item 0 of the result holds, calls it on the rest.
  kCallExtern,  // (objects...): externs[x].
  kCallKernel,  // (words...): kernels[x]. Its results fill adjacent registers.
};

struct Instruction {
  Opcode opcode;
  // Of the result; for a comparison, of the operands.
  DType dtype = DType::kIndex;
  Register result = 0;
  uint32_t immediate = 0;
  // A range of `Routine::operands`.
  uint32_t first_operand = 0;
  uint32_t operand_count = 0;
  // This many of `Routine::release_order` are dead when the instruction starts.
  // So a jump releases whatever the instructions that it skips would have.
  uint32_t dead_objects = 0;
  // An index into `Program::places`, for errors.
  uint32_t place = 0;
};

struct Routine {
  struct Word {
    Register target;
    Scalar value;
  };

  std::string name;
  // An adapter takes a closure and then objects of any type, checks them, calls
  // the function that it stands for, and returns an object.
  bool is_adapter = false;
  // The arguments arrive in the first registers.
  uint32_t param_count = 0;
  uint32_t register_count = 0;
  uint32_t arena_count = 0;
  std::vector<Word> constant_words;  // Set on entry.
  std::vector<Instruction> code;
  std::vector<Register> operands;
  std::vector<Register> release_order;  // Every object register, by last use.
};

// The outermost layer of a type. What is absent is not tested.
struct ValuePattern {
  enum class Form : uint8_t {
    kTuple,
    kScalar,
    kTensor,
    kShape,
    kString,
    kType,
    kHandle,
    kFunction,
  };
  Form form;
  std::optional<DType> dtype = std::nullopt;
  // A rank, or a number of items.
  std::optional<size_t> length = std::nullopt;
  // For a function, the adapters whose signatures fit, in order.
  std::vector<uint32_t> adapters = {};
};

// An error's text: each piece shows the next operand, then its own text.
struct Message {
  struct Piece {
    enum class Shows : uint8_t { kNothing, kIndex, kType };
    Shows shows;
    std::string text;
  };
  std::vector<Piece> pieces;
};

struct Program {
  struct Kernel {
    std::string name;
    uint32_t result_count = 0;
  };
  struct Extern {
    std::string name;
    ExternResultType result;
  };
  struct Place {
    std::string location;
    std::string excerpt;
  };

  // The first is the adapter of the entry.
  std::vector<Routine> routines;
  std::vector<Value> constants;
  std::vector<Kernel> kernels;
  std::vector<Extern> externs;
  std::vector<ValuePattern> patterns;
  std::vector<Message> messages;
  std::vector<Place> places;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_PROGRAM_H_
