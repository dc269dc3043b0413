#include "backends/llvm/operators.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "backends/llvm/math_functions.h"
#include "backends/llvm/powers.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "runtime/check.h"

namespace weft::llvm_backend {
namespace {

using Builder = llvm::IRBuilderBase;
using llvm::Value;

bool IsFloat16(DType dtype) {
  return dtype == DType::kF16 || dtype == DType::kBF16;
}

int LanesOf(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 1;
}

llvm::Type* WithLanes(llvm::Type* element, int lanes) {
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

// Constants of the type of `like`.
Value* Int(const Value* like, int64_t value) {
  return llvm::ConstantInt::get(like->getType(), value, /*IsSigned=*/value < 0);
}
Value* Float(const Value* like, double value) {
  return llvm::ConstantFP::get(like->getType(), value);
}

// The constant that every lane of `value` holds, or null.
template <class ConstantKind>
const ConstantKind* Uniform(const Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant != nullptr && constant->getType()->isVectorTy()) {
    constant = constant->getSplatValue();
  }
  return llvm::dyn_cast_or_null<ConstantKind>(constant);
}

Value* BitsOf(Builder& b, Value* x) {
  llvm::Type* type = x->getType();
  return b.CreateBitCast(
      x, type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits())));
}

Value* Magnitude(Builder& b, Value* x) {
  return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
}

// A float from unwritten memory is undefined to LLVM, and a check that depended
// on it could vanish. Freezing it only where it leaves the floats keeps
// accumulators free of the instruction.
Value* Defined(Builder& b, Value* x) {
  return llvm::isa<llvm::Constant>(x) ? x : b.CreateFreeze(x);
}

constexpr std::string_view kHardwareF16 = "weft.hardware_f16";

// The type of `half` with the lanes of `x`, if the processor converts to it.
llvm::Type* HardwareF16(Builder& b, const Value* x) {
  return b.GetInsertBlock()->getModule()->getNamedMetadata(kHardwareF16) !=
                 nullptr
             ? WithLanes(b.getHalfTy(), LanesOf(x))
             : nullptr;
}

// Rounds a `float` or a `double` to the nearest `f16` or `bf16`, once. LLVM's
// own conversions call a library or flush subnormals, except for that of a
// `float` to `f16` in hardware.
Value* RoundToFloat16(Builder& b, DType dtype, Value* x) {
  if (llvm::Type* const half = HardwareF16(b, x);
      half != nullptr && dtype == DType::kF16 &&
      x->getType()->getScalarType()->isFloatTy())
    return b.CreateFPExt(b.CreateFPTrunc(x, half), x->getType());
  const int fraction_bits = dtype == DType::kF16 ? 10 : 7;
  const int max_exponent = dtype == DType::kF16 ? 15 : 127;
  const int dropped = x->getType()->getFPMantissaWidth() - 1 - fraction_bits;
  Value* magnitude = Magnitude(b, x);

  // Adding just under half a unit, or half if the result is odd, carries.
  Value* bits = BitsOf(b, magnitude);
  const int64_t unit = int64_t{1} << dropped;
  Value* odd = b.CreateAnd(b.CreateLShr(bits, dropped), 1);
  Value* carried = b.CreateAdd(b.CreateAdd(bits, odd), Int(bits, unit / 2 - 1));
  Value* normal =
      b.CreateBitCast(b.CreateAnd(carried, Int(bits, -unit)), x->getType());

  // Subnormals are evenly spaced, as are the floats near this large number.
  const double least_normal = std::ldexp(1, 1 - max_exponent);
  Value* large = Float(x, std::ldexp(least_normal, dropped));
  Value* subnormal = b.CreateFSub(b.CreateFAdd(magnitude, large), large);

  const double greatest =
      std::ldexp(2 - std::ldexp(1, -fraction_bits), max_exponent);
  Value* rounded = b.CreateSelect(
      b.CreateFCmpOLT(magnitude, Float(x, least_normal)), subnormal, normal);
  rounded = b.CreateSelect(b.CreateFCmpOGT(rounded, Float(x, greatest)),
                           Float(x, INFINITY), rounded);
  rounded = b.CreateSelect(b.CreateFCmpUNO(x, x), Float(x, NAN),
                           b.CreateCopySign(rounded, x));
  return b.CreateFPCast(rounded, WithLanes(b.getFloatTy(), LanesOf(x)));
}

// A `float` or a `double` as the nearest value of `dtype`.
Value* RoundTo(Builder& b, DType dtype, Value* x) {
  return IsFloat16(dtype)
             ? RoundToFloat16(b, dtype, x)
             : b.CreateFPCast(x, RegisterType(b, dtype, LanesOf(x)));
}

// The difference between the exponent fields of `f32` and `f16`.
constexpr int64_t kF16Rebias = 127 - 15;

// `bits` has been extended to 32 bits.
Value* DecodeF16(Builder& b, Value* bits) {
  llvm::Type* floats = WithLanes(b.getFloatTy(), LanesOf(bits));
  Value* magnitude = b.CreateAnd(bits, 0x7fff);
  Value* count = b.CreateSIToFP(magnitude, floats);
  Value* subnormal = BitsOf(b, b.CreateFMul(count, Float(count, 0x1p-24)));
  Value* rebias = b.CreateSelect(b.CreateICmpSLT(magnitude, Int(bits, 0x7c00)),
                                 Int(bits, kF16Rebias << 23),
                                 Int(bits, 2 * kF16Rebias << 23));
  Value* wide =
      b.CreateSelect(b.CreateICmpSLT(magnitude, Int(bits, 0x400)), subnormal,
                     b.CreateAdd(b.CreateShl(magnitude, 13), rebias));
  Value* sign = b.CreateShl(b.CreateAnd(bits, 0x8000), 16);
  return b.CreateBitCast(b.CreateOr(wide, sign), floats);
}

// Only the low 16 bits of the result count.
Value* EncodeF16(Builder& b, Value* x) {
  Value* magnitude = Magnitude(b, x);
  Value* bits = BitsOf(b, magnitude);
  // The floats above one half are spaced as the subnormals are.
  Value* subnormal = BitsOf(b, b.CreateFAdd(magnitude, Float(x, 0.5)));
  Value* rebias = b.CreateSelect(b.CreateFCmpOLT(magnitude, Float(x, INFINITY)),
                                 Int(bits, kF16Rebias << 10),
                                 Int(bits, 2 * kF16Rebias << 10));
  Value* narrow =
      b.CreateSelect(b.CreateFCmpOLT(magnitude, Float(x, 0x1p-14)), subnormal,
                     b.CreateSub(b.CreateLShr(bits, 13), rebias));
  return b.CreateOr(narrow,
                    b.CreateAnd(b.CreateLShr(BitsOf(b, x), 16), 0x8000));
}

// Calls the C library on each lane. The interpreter works in double precision
// and rounds, so only a relaxed `f32` may take the faster single precision.
Value* CallLibm(Builder& b, std::string_view name, DType dtype,
                llvm::ArrayRef<Value*> operands, bool strict_fp) {
  const bool single = dtype == DType::kF32 && !strict_fp;
  llvm::Type* scalar = single ? b.getFloatTy() : b.getDoubleTy();
  llvm::FunctionCallee callee =
      b.GetInsertBlock()->getModule()->getOrInsertFunction(
          std::string(name) + (single ? "f" : ""),
          llvm::FunctionType::get(
              scalar, llvm::SmallVector<llvm::Type*>(operands.size(), scalar),
              false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  // Otherwise LLVM may substitute other functions, with other roundings.
  function->addFnAttr(llvm::Attribute::NoBuiltin);

  const int lanes = LanesOf(operands[0]);
  Value* result = llvm::PoisonValue::get(WithLanes(scalar, lanes));
  for (int lane = 0; lane < lanes; ++lane) {
    llvm::SmallVector<Value*, 2> args;
    for (Value* operand : operands) {
      args.push_back(b.CreateFPCast(
          lanes == 1 ? operand : b.CreateExtractElement(operand, lane),
          scalar));
    }
    Value* call = b.CreateCall(callee, args);
    result = lanes == 1 ? call : b.CreateInsertElement(result, call, lane);
  }
  return RoundTo(b, dtype, result);
}

// `x < y ? x : y` is one instruction on x86, and gives `y` if either is NaN.
Value* FloatExtreme(Builder& b, BinaryOp op, Value* x, Value* y) {
  const auto is_number = [](const Value* value) {
    const auto* constant = Uniform<llvm::ConstantFP>(value);
    return constant != nullptr && !constant->isNaN();
  };
  if (is_number(y)) std::swap(x, y);
  Value* wins =
      op == BinaryOp::kMin ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y);
  Value* extreme = b.CreateSelect(wins, x, y);
  if (is_number(x)) return extreme;
  // All ones is a NaN, and setting bits is cheaper than a blend.
  Value* bits = BitsOf(b, extreme);
  return b.CreateBitCast(
      b.CreateOr(bits, b.CreateSExt(b.CreateFCmpUNO(x, x), bits->getType())),
      x->getType());
}

// Fused, `x * x - y * y` could be negative where x equals y. So a subtraction
// is never fused, nor an addition that may be one in disguise.
bool MayCancel(Value* x, Value* y) {
  const auto is = [](Value* value, unsigned opcode) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return instruction != nullptr && instruction->getOpcode() == opcode;
  };
  return is(x, llvm::Instruction::FNeg) || is(y, llvm::Instruction::FNeg) ||
         (is(x, llvm::Instruction::FMul) && is(y, llvm::Instruction::FMul));
}

Value* FloatBinary(Builder& b, BinaryOp op, DType dtype, Value* x, Value* y,
                   bool strict_fp) {
  llvm::FastMathFlags flags;
  flags.setAllowContract(!strict_fp && !IsFloat16(dtype));
  switch (op) {
    case BinaryOp::kAdd:
      if (MayCancel(x, y)) flags.setAllowContract(false);
      return RoundTo(b, dtype, b.CreateFAddFMF(x, y, flags));
    case BinaryOp::kSub:
      return RoundTo(b, dtype, b.CreateFSub(x, y));
    case BinaryOp::kMul:
      return RoundTo(b, dtype, b.CreateFMulFMF(x, y, flags));
    case BinaryOp::kDiv:
      return RoundTo(b, dtype, b.CreateFDiv(x, y));
    case BinaryOp::kMod:
    case BinaryOp::kPow: {
      const std::string_view name = op == BinaryOp::kPow ? "pow" : "fmod";
      const auto call = [&](Builder& at, Operands operands) {
        return CallLibm(at, name, dtype, operands, strict_fp);
      };
      if (dtype != DType::kF32 || strict_fp) return call(b, {x, y});
      return WithRareLanes(
          b, name, {x, y},
          op == BinaryOp::kPow ? ApproximatePow : ApproximateFmod, call);
    }
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return FloatExtreme(b, op, x, y);
    default:
      WEFT_UNREACHABLE();
  }
}

// Floor division and its remainder, for a positive constant `y`.
Value* FloorDivideByConstant(Builder& b, BinaryOp op, Value* x, Value* y,
                             const llvm::APInt& divisor) {
  if (divisor.isPowerOf2()) {
    return op == BinaryOp::kFloorDiv ? b.CreateAShr(x, divisor.logBase2())
                                     : b.CreateAnd(x, divisor - 1);
  }
  // For a negative x, floor(x / y) is ~(~x / y).
  Value* sign = b.CreateAShr(x, divisor.getBitWidth() - 1);
  Value* quotient = b.CreateXor(b.CreateUDiv(b.CreateXor(x, sign), y), sign);
  return op == BinaryOp::kFloorDiv ? quotient
                                   : b.CreateSub(x, b.CreateMul(quotient, y));
}

// (2^64 - 1) / max(`size`, 1). LLVM moves no division out of a branch,
// since it may trap, so this is a function that says that it cannot.
Value* Reciprocal(Builder& b, Value* size) {
  llvm::Function* const caller = b.GetInsertBlock()->getParent();
  llvm::Module& module = *caller->getParent();
  constexpr std::string_view kName = "reciprocal";
  llvm::Function* function = module.getFunction(kName);
  if (function == nullptr) {
    function = llvm::Function::Create(
        llvm::FunctionType::get(size->getType(), {size->getType()}, false),
        llvm::Function::InternalLinkage, kName, module);
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    function->setSpeculatable();
    llvm::IRBuilder<> body(
        llvm::BasicBlock::Create(module.getContext(), "", function));
    body.CreateRet(body.CreateUDiv(
        Int(size, -1),
        body.CreateBinaryIntrinsic(llvm::Intrinsic::umax, function->getArg(0),
                                   Int(size, 1))));
  }
  return b.CreateCall(function, {size});
}

// Floor division and its remainder for any `y`, through its reciprocal. A
// divisor is nearly always an extent, so that is computed outside the loops.
Value* FloorDivideByReciprocal(Builder& b, BinaryOp op, Value* x, Value* y) {
  Value* zero = Int(x, 0);
  Value* by_zero = b.CreateICmpEQ(y, zero);
  Value* size = b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, y, b.getFalse());
  Value* reciprocal = Reciprocal(b, size);
  Value* sign = b.CreateAShr(x, 63);
  Value* whole = b.CreateXor(x, sign);
  // The product's upper half, which below 2^63 is at most one short. From one
  // of 128 bits, LLVM would derive divisions that call the compiler's runtime.
  Value* estimate = b.CreateIntrinsic(llvm::Intrinsic::umul_fix, {x->getType()},
                                      {whole, reciprocal, b.getInt32(64)});
  Value* is_short =
      b.CreateICmpUGE(b.CreateSub(whole, b.CreateMul(estimate, size)), size);
  Value* down = b.CreateXor(
      b.CreateAdd(estimate, b.CreateZExt(is_short, x->getType())), sign);
  Value* up = b.CreateAdd(
      down,
      b.CreateZExt(b.CreateICmpNE(b.CreateMul(down, size), x), x->getType()));
  Value* quotient =
      b.CreateSelect(b.CreateICmpSLT(y, zero), b.CreateNeg(up), down);
  return b.CreateSelect(by_zero, zero,
                        op == BinaryOp::kFloorDiv
                            ? quotient
                            : b.CreateSub(x, b.CreateMul(quotient, y)));
}

Value* Divide(Builder& b, BinaryOp op, bool is_signed, Value* x, Value* y) {
  const auto* constant = Uniform<llvm::ConstantInt>(y);
  if (is_signed && op == BinaryOp::kCeilDiv && x->getType()->isIntegerTy(64)) {
    Value* is_inexact =
        b.CreateIsNotNull(Divide(b, BinaryOp::kFloorMod, is_signed, x, y));
    return b.CreateAdd(Divide(b, BinaryOp::kFloorDiv, is_signed, x, y),
                       b.CreateZExt(is_inexact, x->getType()));
  }
  if (is_signed && (op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod)) {
    if (constant != nullptr && constant->getValue().isStrictlyPositive())
      return FloorDivideByConstant(b, op, x, y, constant->getValue());
    if (x->getType()->isIntegerTy(64))
      return FloorDivideByReciprocal(b, op, x, y);
  }

  // The divisors that can trap are replaced by 1, whose remainder is right.
  Value* zero = Int(x, 0);
  Value* by_zero = b.CreateICmpEQ(y, zero);
  Value* traps =
      is_signed ? b.CreateOr(by_zero, b.CreateICmpEQ(y, Int(y, -1))) : by_zero;
  Value* divisor = b.CreateSelect(traps, Int(y, 1), y);
  Value* truncated =
      is_signed ? b.CreateSDiv(x, divisor) : b.CreateUDiv(x, divisor);
  Value* remainder = b.CreateSub(x, b.CreateMul(truncated, divisor));
  if (op == BinaryOp::kMod) return remainder;
  // x * 0 and x * -1 are the quotients that were left out.
  Value* quotient = b.CreateSelect(traps, b.CreateMul(x, y), truncated);
  if (op == BinaryOp::kDiv) return quotient;

  Value* inexact = b.CreateICmpNE(remainder, zero);
  Value* negative = is_signed ? b.CreateICmpSLT(b.CreateXor(remainder, y), zero)
                              : Int(inexact, 0);
  Value* rounded_up = b.CreateAnd(inexact, negative);
  switch (op) {
    case BinaryOp::kFloorMod:
      return b.CreateAdd(remainder, b.CreateSelect(rounded_up, y, zero));
    case BinaryOp::kFloorDiv:
      return b.CreateSub(quotient, b.CreateZExt(rounded_up, x->getType()));
    default:
      return b.CreateAdd(
          quotient,
          b.CreateZExt(b.CreateXor(inexact, rounded_up), x->getType()));
  }
}

// LLVM's saturating intrinsics would handle a vector one lane at a time.
Value* Saturate(Builder& b, DType to, Value* x) {
  llvm::Type* type = RegisterType(b, to, LanesOf(x));
  const int bits = BitWidth(to);
  const bool is_signed = IsSigned(to);
  const double past_greatest = std::ldexp(1, is_signed ? bits - 1 : bits);
  if (bits <= 16) {
    // Floats hold both ends exactly, so two comparisons clamp. NaN fails them.
    if (is_signed) x = b.CreateSelect(b.CreateFCmpORD(x, x), x, Float(x, 0));
    Value* least = Float(x, is_signed ? -past_greatest : 0);
    Value* most = Float(x, past_greatest - 1);
    x = b.CreateSelect(b.CreateFCmpOGT(x, least), x, least);
    x = b.CreateSelect(b.CreateFCmpOLT(x, most), x, most);
    return b.CreateTrunc(
        b.CreateFPToSI(x, WithLanes(b.getInt32Ty(), LanesOf(x))), type, "",
        /*IsNUW=*/!is_signed, /*IsNSW=*/is_signed);
  }
  Value* greatest = llvm::ConstantInt::get(
      type, is_signed ? llvm::APInt::getSignedMaxValue(bits)
                      : llvm::APInt::getMaxValue(bits));
  Value* whole = is_signed ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type);
  whole = b.CreateSelect(b.CreateFCmpOGE(x, Float(x, past_greatest)), greatest,
                         whole);
  whole = b.CreateSelect(
      b.CreateFCmpOLE(x, Float(x, is_signed ? -past_greatest : 0)),
      b.CreateNot(greatest), whole);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), Int(whole, 0), whole);
}

}  // namespace

void ConvertF16InHardware(llvm::Module& module) {
  module.getOrInsertNamedMetadata(kHardwareF16);
}

llvm::Type* RegisterType(Builder& b, DType dtype, int lanes) {
  if (!IsFloat(dtype)) return WithLanes(b.getIntNTy(BitWidth(dtype)), lanes);
  return WithLanes(dtype == DType::kF64 ? b.getDoubleTy() : b.getFloatTy(),
                   lanes);
}

llvm::Type* MemoryType(Builder& b, DType dtype, int lanes) {
  return dtype == DType::kBool || IsFloat16(dtype)
             ? WithLanes(b.getIntNTy(8 * ByteWidth(dtype)), lanes)
             : RegisterType(b, dtype, lanes);
}

Value* FromMemory(Builder& b, DType dtype, Value* stored) {
  if (dtype == DType::kBool) return b.CreateIsNotNull(stored);
  if (!IsFloat16(dtype)) return stored;
  const int lanes = LanesOf(stored);
  if (llvm::Type* const half = HardwareF16(b, stored);
      half != nullptr && dtype == DType::kF16)
    return b.CreateFPExt(b.CreateBitCast(stored, half),
                         RegisterType(b, dtype, lanes));
  Value* bits = b.CreateZExt(stored, WithLanes(b.getInt32Ty(), lanes));
  return dtype == DType::kF16 ? DecodeF16(b, bits)
                              : b.CreateBitCast(b.CreateShl(bits, 16),
                                                RegisterType(b, dtype, lanes));
}

Value* ToMemory(Builder& b, DType dtype, Value* value) {
  llvm::Type* type = MemoryType(b, dtype, LanesOf(value));
  switch (dtype) {
    case DType::kBool:
      return b.CreateZExt(value, type);
    case DType::kF16:
      if (llvm::Type* const half = HardwareF16(b, value))
        return b.CreateBitCast(b.CreateFPTrunc(value, half), type);
      return b.CreateTrunc(EncodeF16(b, value), type);
    case DType::kBF16:
      return b.CreateTrunc(b.CreateLShr(BitsOf(b, value), 16), type);
    default:
      return value;
  }
}

Value* EmitUnary(Builder& b, UnaryOp op, DType dtype, Value* x,
                 bool strict_fp) {
  namespace intrinsic = llvm::Intrinsic;
  switch (op) {
    case UnaryOp::kNot:
      return b.CreateNot(x);
    case UnaryOp::kNeg:
      return IsFloat(dtype) ? b.CreateFNeg(x) : b.CreateNeg(x);
    case UnaryOp::kAbs:
      if (IsFloat(dtype)) return Magnitude(b, x);
      return IsSigned(dtype)
                 ? b.CreateBinaryIntrinsic(intrinsic::abs, x, b.getFalse())
                 : x;
    case UnaryOp::kFloor:
      return b.CreateUnaryIntrinsic(intrinsic::floor, x);
    case UnaryOp::kCeil:
      return b.CreateUnaryIntrinsic(intrinsic::ceil, x);
    case UnaryOp::kRound:
      return b.CreateUnaryIntrinsic(intrinsic::roundeven, x);
    case UnaryOp::kSqrt:
      return RoundTo(b, dtype, b.CreateUnaryIntrinsic(intrinsic::sqrt, x));
    default: {
      const auto call = [&](Builder& at, Operands operands) {
        return CallLibm(at, OperatorName(op), dtype, operands, strict_fp);
      };
      return dtype == DType::kF32 && !strict_fp ? Approximate(b, op, x, call)
                                                : call(b, {x});
    }
  }
}

Value* EmitBinary(Builder& b, BinaryOp op, DType dtype, Value* x, Value* y,
                  bool strict_fp) {
  namespace intrinsic = llvm::Intrinsic;
  if (IsFloat(dtype)) return FloatBinary(b, op, dtype, x, y, strict_fp);
  const bool is_signed = IsSigned(dtype);
  switch (op) {
    case BinaryOp::kAdd:
      return b.CreateAdd(x, y);
    case BinaryOp::kSub:
      return b.CreateSub(x, y);
    case BinaryOp::kMul:
      return b.CreateMul(x, y);
    case BinaryOp::kMin:
      return b.CreateBinaryIntrinsic(
          is_signed ? intrinsic::smin : intrinsic::umin, x, y);
    case BinaryOp::kMax:
      return b.CreateBinaryIntrinsic(
          is_signed ? intrinsic::smax : intrinsic::umax, x, y);
    case BinaryOp::kBitAnd:
      return b.CreateAnd(x, y);
    case BinaryOp::kBitOr:
      return b.CreateOr(x, y);
    case BinaryOp::kBitXor:
      return b.CreateXor(x, y);
    case BinaryOp::kShiftLeft:
    case BinaryOp::kShiftRight:
      return b.CreateSelect(
          b.CreateICmpULT(y, Int(y, BitWidth(dtype))),
          op == BinaryOp::kShiftLeft ? b.CreateShl(x, y) : b.CreateLShr(x, y),
          Int(x, 0));
    default:
      return Divide(b, op, is_signed, x, y);
  }
}

Value* EmitCompare(Builder& b, CompareOp op, DType dtype, Value* x, Value* y) {
  using enum llvm::CmpInst::Predicate;
  // In the order of CompareOp.
  constexpr std::array kFloat = {FCMP_OEQ, FCMP_UNE, FCMP_OLT,
                                 FCMP_OLE, FCMP_OGT, FCMP_OGE};
  constexpr std::array kSigned = {ICMP_EQ,  ICMP_NE,  ICMP_SLT,
                                  ICMP_SLE, ICMP_SGT, ICMP_SGE};
  constexpr std::array kUnsigned = {ICMP_EQ,  ICMP_NE,  ICMP_ULT,
                                    ICMP_ULE, ICMP_UGT, ICMP_UGE};
  const auto i = static_cast<size_t>(op);
  if (!IsFloat(dtype)) {
    return b.CreateICmp(IsSigned(dtype) ? kSigned[i] : kUnsigned[i], x, y);
  }
  x = Defined(b, x);
  return b.CreateFCmp(kFloat[i], x, Defined(b, y));
}

Value* EmitCast(Builder& b, DType from, DType to, Value* x) {
  if (from == to) return x;
  if (to == DType::kBool) {
    return EmitCompare(b, CompareOp::kNe, from, x,
                       llvm::Constant::getNullValue(x->getType()));
  }
  if (IsFloat(from)) {
    return IsFloat(to) ? RoundTo(b, to, x) : Saturate(b, to, Defined(b, x));
  }
  // A 16-bit float is rounded once, from a type that holds the integer exactly.
  const DType exact = BitWidth(from) <= 16 ? DType::kF32 : DType::kF64;
  llvm::Type* type = RegisterType(b, IsFloat16(to) ? exact : to, LanesOf(x));
  if (!IsFloat(to)) return b.CreateIntCast(x, type, IsSigned(from));
  return RoundTo(
      b, to,
      IsSigned(from) ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type));
}

}  // namespace weft::llvm_backend
