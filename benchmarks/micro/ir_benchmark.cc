// The hot paths of the IR. A benchmark is named PATH/SHAPE/SIZE. Its counters
// are `nodes`, and `allocations`: the nodes that one iteration allocates.

#include <malloc.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "benchmarks/micro/graph_programs.h"
#include "benchmarks/micro/ir_programs.h"
#include "ir/block_builder.h"
#include "ir/nodes/node_pool.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/visitor.h"
#include "transforms/canonicalize/canonicalize.h"

namespace weft {
namespace {

using benchmark::State;

// Times `body`, which is all of an iteration but freeing what it returns.
template <class F>
void Measure(State& state, int64_t nodes, F body) {
  const uint64_t before = NodeAllocationCount();
  for ([[maybe_unused]] auto iteration : state) {
    {
      auto result = body();
      benchmark::DoNotOptimize(result);
      if constexpr (std::is_trivially_destructible_v<decltype(result)>) {
        continue;
      }
      state.PauseTiming();
    }
    state.ResumeTiming();
  }
  state.counters["nodes"] = static_cast<double>(nodes);
  state.counters["allocations"] =
      benchmark::Counter(static_cast<double>(NodeAllocationCount() - before),
                         benchmark::Counter::kAvgIterations);
}

// Times `body` on every function of a program.
template <class F>
void MeasureEach(State& state, ProgramShape shape, F body) {
  Module module = BuildProgram(shape, state.range(0));
  Measure(state, CountOperations(module, shape), [&] {
    std::vector<decltype(body(module.function(0)))> results;
    for (size_t i = 0; i < module.size(); ++i) {
      results.push_back(body(module.function(i)));
    }
    if constexpr (std::is_trivially_destructible_v<
                      typename decltype(results)::value_type>) {
      return static_cast<int64_t>(results.back());
    } else {
      return results;
    }
  });
}

void WalkPath(State& state, ProgramShape shape) {
  MeasureEach(state, shape, [](const Function& function) {
    int64_t products = 0;
    Walk(function, [&](const Mul& /*product*/) { ++products; });
    return products;
  });
}

struct OperatorCounter : Visitor<OperatorCounter> {
  void Visit(const Binary& binary) {
    ++count;
    TraverseChildren(binary);
  }
  int64_t count = 0;
};

void Visit(State& state, ProgramShape shape) {
  MeasureEach(state, shape, [](const Function& function) {
    OperatorCounter counter;
    counter.Traverse(function);
    return counter.count;
  });
}

// It looks at the same nodes as the visitor does.
struct Identity : Mutator<Identity> {
  Expr Leave(Binary binary) {
    ++count;
    return binary;
  }
  int64_t count = 0;
};

void MutateUnique(State& state, ProgramShape shape) {
  MeasureEach(state, shape,
              [](Function& function) { return Identity().Apply(function); });
}

void MutateShared(State& state, ProgramShape shape) {
  MeasureEach(state, shape,
              [](Function function) { return Identity().Apply(function); });
}

// Replaces the first operator that it leaves by a new one.
void EditUnique(State& state, ProgramShape shape) {
  MeasureEach(state, shape, [](Function& function) {
    bool done = false;
    return RewriteInPlace(function, [&](Binary binary) {
      if (std::exchange(done, true)) return binary;
      return Binary(binary.op(), binary.lhs(), binary.rhs());
    });
  });
}

void Build(State& state, ProgramShape shape) {
  const Var x("x", ScalarType(DType::kI32));
  const Var y = x.Fresh();
  Measure(state, state.range(0), [&]() -> Node {
    if (shape == ProgramShape::kLets) return BuildLets(state.range(0), x, y);
    return BuildArithmetic(shape, state.range(0), x, y);
  });
}

// Every variable becomes another, so nothing above one can be kept.
void Rebuild(State& state, ProgramShape shape) {
  MeasureEach(state, shape,
              [](const Function& function) { return Instantiate(function); });
}

void SubstitutePath(State& state, ProgramShape shape) {
  MeasureEach(state, shape, [](const Function& function) {
    const Var& first = function.params()[0];
    return Substitute(function.body(), first, first.Fresh());
  });
}

void Equal(State& state, ProgramShape shape) {
  const Module a = BuildProgram(shape, state.range(0));
  const Module b = BuildProgram(shape, state.range(0));
  WEFT_CHECK(StructuralEqual(a, b));
  Measure(state, CountOperations(a, shape),
          [&] { return StructuralEqual(a, b); });
}

void Hash(State& state, ProgramShape shape) {
  MeasureEach(state, shape, [](const Function& function) {
    return StructuralHash(function);
  });
}

// Gives each operator of a chain or a tree a `let`, as MLIR's text names each
// value. Nested expressions would spare Weft the work of names. A model keeps
// them, so its text has no peer.
Module WithEveryValueNamed(Module module, ProgramShape shape) {
  if (shape == ProgramShape::kModel) return module;
  const Function& nested = module.function(0);
  std::vector<Stmt> body;
  const Stmt last = Rewrite(nested.body(), [&](Binary binary) -> Expr {
    const Var var(absl::StrCat("v", body.size()), binary.type());
    body.push_back(Let(var, std::move(binary)));
    return var;
  });
  body.push_back(last);
  module.function(0).set_body(Sequence(body));
  return module;
}

void PrintPath(State& state, ProgramShape shape) {
  const Module module = BuildProgram(shape, state.range(0));
  const Module named = WithEveryValueNamed(module, shape);
  Measure(state, CountOperations(module, shape), [&] { return Print(named); });
}

void Parse(State& state, ProgramShape shape) {
  const Module module = BuildProgram(shape, state.range(0));
  const std::string text = Print(WithEveryValueNamed(module, shape));
  WEFT_CHECK(ParseModule(text, "program").ok());
  Measure(state, CountOperations(module, shape),
          [&] { return ParseModule(text, "program"); });
}

// A chain of tensor additions, each with its type inferred.
void Emit(State& state, ProgramShape /*shape*/) {
  const Var x("x", TensorType(DType::kF32, {IndexVar("n"), Index(64)}));
  Measure(state, state.range(0), [&] {
    BlockBuilder builder;
    Var last = x;
    for (int64_t i = 0; i < state.range(0); ++i) {
      last = *builder.EmitOp("add", {last, x});
    }
    return std::pair(*builder.Finish(last), std::move(builder));
  });
}

// The input stays with its owner, as TVM's does, so nothing is edited in place.
template <bool kHasNorms>
void MutateGraph(State& state, ProgramShape /*shape*/) {
  const int64_t size = state.range(0);
  const Module module = BuildLayers(size, kHasNorms);
  int64_t lets = 0;
  Walk(DecomposeNorms(module).entries()[0].function,
       [&](const Let& /*let*/) { ++lets; });
  WEFT_CHECK(lets == size + (kHasNorms ? size / 4 * (kCallsOfANorm - 1) : 0));
  Measure(state, size, [&] { return DecomposeNorms(module); });
}

// The chain `+ 3`, `* 1`, `+ 5`, `* y`, ..., of which half folds away: as one
// expression, or with a binding for each operation, as MLIR has it.
Function FoldableChain(int64_t size, bool binds) {
  const Var x("x", ScalarType(DType::kI32));
  const Var y = x.Fresh();
  const std::array<Expr, 4> cycle = {IntConst(DType::kI32, 3),
                                     IntConst(DType::kI32, 1),
                                     IntConst(DType::kI32, 5), y};
  std::vector<Stmt> body;
  Expr value = x;
  for (int64_t i = 0; i < size; ++i) {
    value = Binary(i % 2 == 0 ? BinaryOp::kAdd : BinaryOp::kMul,
                   std::move(value), cycle[i % 4]);
    if (!binds) continue;
    body.push_back(Let(x.Fresh(), value));
    value = body.back().As<Let>().var();
  }
  body.push_back(Return(value));
  return {Signature(Level::kKernel, {x, y}, x.type()), Sequence(body)};
}

template <bool kBinds>
void CanonicalizePath(State& state, ProgramShape /*shape*/) {
  Function function;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    function = FoldableChain(state.range(0), kBinds);
    state.ResumeTiming();
    function = *Canonicalize(std::move(function), {});
  }
  int64_t left = 0;
  Walk(function, [&](const Binary& /*binary*/) { ++left; });
  WEFT_CHECK(left == state.range(0) / 2);
  state.counters["nodes"] = static_cast<double>(state.range(0));
}

// Only the first use of the pool shows in the heap, so run this one alone.
void Memory(State& state, ProgramShape shape) {
  const auto heap = [] {
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd +
                               NodePoolBytes());
  };
  const double before = heap();
  const Module module = BuildProgram(shape, state.range(0));
  state.counters["bytes"] = heap() - before;
  Measure(state, state.range(0),
          [&] { return CountOperations(module, shape); });
}

void Register(const char* path, void (*function)(State&, ProgramShape),
              std::vector<ProgramShape> shapes = {
                  ProgramShape::kChain, ProgramShape::kTree,
                  ProgramShape::kLets, ProgramShape::kModel}) {
  for (const ProgramShape shape : shapes) {
    auto* const added = benchmark::RegisterBenchmark(
        absl::StrCat(path, "/", NameOf(shape)).c_str(), function, shape);
    for (const int64_t size : kProgramSizes) {
      // TVM takes minutes to build a larger graph.
      if (shape != ProgramShape::kLayers || size <= 100'000) added->Arg(size);
    }
    added->Unit(benchmark::kMillisecond);
    if (function == Memory) added->Iterations(1);
  }
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  using enum weft::ProgramShape;
  using weft::Register;
  Register("memory", weft::Memory, {kTree});
  Register("walk", weft::WalkPath);
  Register("visit", weft::Visit);
  Register("mutate_unique", weft::MutateUnique);
  Register("mutate_shared", weft::MutateShared);
  Register("edit_unique", weft::EditUnique, {kChain, kTree});
  Register("build", weft::Build, {kChain, kTree, kLets});
  Register("rebuild", weft::Rebuild);
  Register("substitute", weft::SubstitutePath, {kChain, kTree, kLets});
  Register("equal", weft::Equal);
  Register("hash", weft::Hash);
  Register("print", weft::PrintPath, {kChain, kTree, kModel});
  Register("parse", weft::Parse, {kChain, kTree, kModel});
  Register("emit", weft::Emit, {kChain});
  Register("graph_idle", weft::MutateGraph<false>, {kLayers});
  Register("graph_rewrite", weft::MutateGraph<true>, {kLayers});
  Register("canonicalize", weft::CanonicalizePath<true>, {kChain});
  Register("canonicalize_nested", weft::CanonicalizePath<false>, {kChain});
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
