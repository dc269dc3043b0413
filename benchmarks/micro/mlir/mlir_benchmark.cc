// MLIR on the programs of benchmarks/micro/ir_benchmark.cc, under the same
// names and counters. It is one file because MLIR's headers are slow to
// compile.

#include <malloc.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "benchmarks/micro/ir_programs.h"
#include "ir/module.h"
#include "ir/nodes.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "runtime/check.h"

namespace weft {
namespace {

namespace arith = mlir::arith;
using benchmark::State;
using Program = mlir::OwningOpRef<mlir::ModuleOp>;

mlir::MLIRContext* Context() {
  static mlir::MLIRContext* const context = [] {
    // With threads, every look-up of a type or an attribute takes a lock.
    auto* made = new mlir::MLIRContext(mlir::MLIRContext::Threading::DISABLED);
    made->loadDialect<arith::ArithDialect, mlir::func::FuncDialect>();
    made->allowUnregisteredDialects();
    return made;
  }();
  return context;
}

// Builds a module of one function, `f(x: i32, y: i32) -> i32`.
class ArithmeticBuilder {
 public:
  ArithmeticBuilder() {
    builder_.setInsertionPointToEnd(program_->getBody());
    auto function = mlir::func::FuncOp::create(
        builder_, location_, "f", builder_.getFunctionType({i32_, i32_}, i32_));
    builder_.setInsertionPointToEnd(function.addEntryBlock());
  }

  mlir::Value x() { return builder_.getBlock()->getArgument(0); }
  mlir::Value y() { return builder_.getBlock()->getArgument(1); }

  mlir::Value Integer(int64_t value) {
    return arith::ConstantIntOp::create(builder_, location_, i32_, value);
  }

  // A sum on even levels and a product on odd ones. Given the type and the
  // flags, MLIR neither infers the one nor looks up the other.
  mlir::Value Alternating(int64_t level, mlir::Value lhs, mlir::Value rhs) {
    if (level % 2 == 0) {
      return arith::AddIOp::create(builder_, location_, i32_, lhs, rhs, flags_);
    }
    return arith::MulIOp::create(builder_, location_, i32_, lhs, rhs, flags_);
  }

  mlir::Value Tree(int64_t size, int level, mlir::Value leaf,
                   mlir::Value other) {
    if (size == 0) return leaf;
    const mlir::Value lhs = Tree(size / 2, level + 1, leaf, other);
    return Alternating(level, lhs,
                       Tree((size - 1) / 2, level + 1, other, leaf));
  }

  Program Finish(mlir::Value result) {
    mlir::func::ReturnOp::create(builder_, location_, result);
    return std::move(program_);
  }

 private:
  mlir::OpBuilder builder_{Context()};
  mlir::Location location_ = builder_.getUnknownLoc();
  mlir::Type i32_ = builder_.getI32Type();
  arith::IntegerOverflowFlagsAttr flags_ = arith::IntegerOverflowFlagsAttr::get(
      Context(), arith::IntegerOverflowFlags::none);
  Program program_ = mlir::ModuleOp::create(location_);
};

Program Arithmetic(ProgramShape shape, int64_t size) {
  ArithmeticBuilder builder;
  mlir::Value value = builder.x();
  const mlir::Value y = builder.y();
  if (shape == ProgramShape::kTree) {
    return builder.Finish(builder.Tree(size, 0, value, y));
  }
  for (int64_t i = 0; i < size; ++i) value = builder.Alternating(i, value, y);
  return builder.Finish(value);
}

// (((x + 3) * 1 + 5) * y + 3) * 1 ...
Program FoldableChain(int64_t size) {
  ArithmeticBuilder builder;
  const mlir::Value cycle[] = {builder.Integer(3), builder.Integer(1),
                               builder.Integer(5), builder.y()};
  mlir::Value value = builder.x();
  for (int64_t i = 0; i < size; ++i) {
    value = builder.Alternating(i, value, cycle[i % 4]);
  }
  return builder.Finish(value);
}

// Makes one operation of each node that has children. The result has the form
// of the kernel and not its meaning: it has no attributes or terminators, and
// each distinct constant is an argument of the function.
class KernelTranslator {
 public:
  static void Append(const Module::Entry& kernel, mlir::ModuleOp module) {
    KernelTranslator translator;
    mlir::OpBuilder& builder = translator.builder_;
    builder.setInsertionPointToEnd(module.getBody());
    auto function =
        mlir::func::FuncOp::create(builder, translator.location_, kernel.name,
                                   builder.getFunctionType({}, {}));
    translator.entry_ = function.addEntryBlock();
    builder.setInsertionPointToEnd(translator.entry_);
    const Node& node = kernel.function;
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Node& child = node.children()[i];
      const bool defines = child && node.slot_of(i).role == Role::kDefinition;
      translator.Translate(defines ? child.type_node() : child);
    }
    function.setType(
        builder.getFunctionType(translator.entry_->getArgumentTypes(), {}));
  }

 private:
  // Null unless `node` is an expression.
  mlir::Value Translate(const Node& node) {
    if (!node) return {};
    if (node.children().empty()) return node.Is<Expr>() ? Leaf(node) : nullptr;

    mlir::OperationState state(location_, OperationName(node));
    llvm::SmallVector<Node> defined;
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Node& child = node.children()[i];
      if (!child) continue;
      const Role role = node.slot_of(i).role;
      if (role == Role::kDefinition) {
        Translate(child.type_node());
        defined.push_back(child);
      } else if (role == Role::kRegion) {
        const mlir::OpBuilder::InsertionGuard guard(builder_);
        mlir::Block* const block = builder_.createBlock(state.addRegion());
        for (const Node& var : defined) {
          values_[var] = block->addArgument(TypeOf(var), location_);
        }
        Translate(child);
      } else if (const mlir::Value operand = Translate(child)) {
        state.addOperands(operand);
      }
    }
    if (!node.info().exports) defined.clear();
    for (const Node& var : defined) state.addTypes(TypeOf(var));
    if (node.Is<Expr>()) state.addTypes(TypeOf(node));

    mlir::Operation* const operation = builder_.create(state);
    for (size_t i = 0; i < defined.size(); ++i) {
      values_[defined[i]] = operation->getResult(i);
    }
    return node.Is<Expr>() ? operation->getResults().back() : mlir::Value();
  }

  mlir::Value Leaf(const Node& leaf) {
    const auto* const integer = leaf.TryAs<IntConst>();
    const auto* const real = leaf.TryAs<FloatConst>();
    mlir::Value& value =
        integer != nullptr ? integers_[{integer->dtype(), integer->value()}]
        : real != nullptr  ? reals_[{real->dtype(), real->value()}]
                           : values_[leaf];
    if (!value) value = entry_->addArgument(TypeOf(leaf), location_);
    return value;
  }

  // Registered operations are the common case in MLIR.
  static std::string OperationName(const Node& node) {
    const char* const stem = node.Is<Add>()   ? "arith.add"
                             : node.Is<Sub>() ? "arith.sub"
                             : node.Is<Mul>() ? "arith.mul"
                                              : nullptr;
    if (stem == nullptr) return absl::StrCat("weft.", node.info().name);
    return absl::StrCat(stem, IsFloat(node.As<Expr>().dtype()) ? "f" : "i");
  }

  mlir::Type TypeOf(const Node& expr) {
    const auto* const type = expr.type_node().TryAs<ScalarType>();
    if (type == nullptr) return builder_.getNoneType();
    mlir::Type element = builder_.getIndexType();
    if (IsFloat(type->dtype())) element = builder_.getF32Type();
    if (type->lanes() == 1) return element;
    return mlir::VectorType::get({type->lanes()}, element);
  }

  mlir::OpBuilder builder_{Context()};
  mlir::Location location_ = builder_.getUnknownLoc();
  mlir::Block* entry_ = nullptr;
  absl::flat_hash_map<Node, mlir::Value> values_;
  absl::flat_hash_map<std::pair<DType, int64_t>, mlir::Value> integers_;
  absl::flat_hash_map<std::pair<DType, double>, mlir::Value> reals_;
};

// The operations inside the module.
int64_t Count(mlir::ModuleOp module) {
  int64_t count = 0;
  module.getBody()->walk([&](mlir::Operation* /*operation*/) { ++count; });
  return count;
}

std::string PrintProgram(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream.SetBufferSize(1 << 16);
  // A local scope saves the pass that looks for aliases.
  module.print(stream,
               mlir::OpPrintingFlags().assumeVerified().useLocalScope());
  stream.flush();
  return text;
}

Program ParseProgram(const std::string& text) {
  return mlir::parseSourceString<mlir::ModuleOp>(
      text, mlir::ParserConfig(Context(), /*verifyAfterParse=*/false));
}

struct Input {
  ProgramShape shape;
  int64_t size;
  Program program;
  int64_t nodes = 0;
  std::string text;  // Empty until the program has been printed.
};

// The latest input is kept, since a large one takes longer to make than to
// time.
Input& InputFor(ProgramShape shape, int64_t size) {
  static auto& input = *new std::optional<Input>();
  if (input && input->shape == shape && input->size == size) return *input;
  input = Input{shape, size, nullptr, 0, ""};
  if (shape == ProgramShape::kModel) {
    const Module module = BuildProgram(shape, size);
    input->program = mlir::ModuleOp::create(mlir::UnknownLoc::get(Context()));
    for (const Module::Entry& kernel : module.entries()) {
      KernelTranslator::Append(kernel, *input->program);
    }
    WEFT_CHECK(Count(*input->program) == CountOperations(module, shape));
  } else {
    input->program = Arithmetic(shape, size);
  }
  input->nodes = Count(*input->program);
  return *input;
}

// Times `body`, which is all of an iteration but freeing what it returns.
// Returns the last result.
template <class F>
auto Measure(State& state, int64_t nodes, F body) {
  decltype(body()) result;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    // The allocator gets the memory back first, so that `body` can reuse it.
    std::exchange(result, {});
    state.ResumeTiming();
    result = body();
  }
  state.counters["nodes"] = static_cast<double>(nodes);
  return result;
}

void WalkPath(State& state, ProgramShape shape) {
  const Input& input = InputFor(shape, state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    int64_t products = 0;
    input.program.get().walk([&](arith::MulIOp /*product*/) { ++products; });
    benchmark::DoNotOptimize(products);
  }
  state.counters["nodes"] = static_cast<double>(input.nodes);
}

void Build(State& state, ProgramShape shape) {
  Measure(state, state.range(0),
          [&] { return Arithmetic(shape, state.range(0)); });
}

void Rebuild(State& state, ProgramShape shape) {
  const Input& input = InputFor(shape, state.range(0));
  Measure(state, input.nodes,
          [&] { return Program(input.program.get().clone()); });
}

void PrintPath(State& state, ProgramShape shape) {
  Input& input = InputFor(shape, state.range(0));
  input.text =
      Measure(state, input.nodes, [&] { return PrintProgram(*input.program); });
}

void Parse(State& state, ProgramShape shape) {
  Input& input = InputFor(shape, state.range(0));
  if (input.text.empty()) input.text = PrintProgram(*input.program);
  const Program parsed =
      Measure(state, input.nodes, [&] { return ParseProgram(input.text); });
  WEFT_CHECK(parsed && Count(*parsed) == input.nodes);
}

void Canonicalize(State& state, ProgramShape /*shape*/) {
  const int64_t size = state.range(0);
  mlir::PassManager passes(Context());
  passes.enableVerifier(false);
  passes.addPass(mlir::createCanonicalizerPass());
  Program program;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    program = nullptr;
    program = FoldableChain(size);
    state.ResumeTiming();
    WEFT_CHECK(passes.run(*program).succeeded());
  }
  // Each cycle leaves `+ 8` and `* y`. The others are the function, the 8 and
  // the return.
  WEFT_CHECK(Count(*program) == size / 2 + 3);
  state.counters["nodes"] = static_cast<double>(size);
}

void Memory(State& state, ProgramShape shape) {
  const auto heap = [] {
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  Context();  // Its tables are no part of the program.
  const double before = heap();
  const Program program = Arithmetic(shape, state.range(0));
  state.counters["bytes"] = heap() - before;
  Measure(state, state.range(0), [&] { return Count(*program); });
}

// The paths on one input are neighbours, so that they can share it.
void RegisterPaths(ProgramShape shape, int64_t size) {
  const auto add = [&](const char* path, void (*run)(State&, ProgramShape)) {
    const std::string name = absl::StrCat(path, "/", NameOf(shape));
    return benchmark::RegisterBenchmark(name.c_str(), run, shape)
        ->Arg(size)
        ->Unit(benchmark::kMillisecond);
  };
  if (shape == ProgramShape::kTree) add("memory", Memory)->Iterations(1);
  add("walk", WalkPath);
  add("rebuild", Rebuild);
  if (shape == ProgramShape::kModel) return;
  add("build", Build);
  // To MLIR this is the chain, whose text has names on Weft's side too.
  if (shape == ProgramShape::kLets) return;
  add("print", PrintPath);
  add("parse", Parse);
  if (shape == ProgramShape::kChain) add("canonicalize", Canonicalize);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  // Weft's pool keeps freed nodes, so MLIR too is spared faulting pages in
  // again.
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_MMAP_MAX, 0);
  using enum weft::ProgramShape;
  for (const int64_t size : weft::kProgramSizes) {
    for (const auto shape : {kChain, kTree, kLets, kModel}) {
      weft::RegisterPaths(shape, size);
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("version", LLVM_VERSION_STRING);
  benchmark::RunSpecifiedBenchmarks();
}
