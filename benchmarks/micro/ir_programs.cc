#include "benchmarks/micro/ir_programs.h"

#include <cstdlib>
#include <utility>
#include <vector>

#include "driver/compile.h"
#include "driver/load.h"
#include "ir/mutator.h"
#include "ir/substitute.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/registry.h"

namespace weft {
namespace {

BinaryOp Alternating(int64_t level) {
  return level % 2 == 0 ? BinaryOp::kAdd : BinaryOp::kMul;
}

Expr Tree(int64_t size, int level, const Var& leaf, const Var& other) {
  if (size == 0) return leaf;
  Expr lhs = Tree(size / 2, level + 1, leaf, other);
  return Binary(Alternating(level), std::move(lhs),
                Tree((size - 1) / 2, level + 1, other, leaf));
}

Module ScheduledKernels() {
  const char* const path = std::getenv("WEFT_BENCH_MODEL");
  WEFT_CHECK(path != nullptr, "set WEFT_BENCH_MODEL to the path of a model");
  absl::StatusOr<Module> module = LoadModule(path);
  WEFT_CHECK(module.ok(), module.status().message());
  const absl::Status status = RunPipeline(
      *ParsePipeline(PassesTo(Stage::kLoops, true), AllPasses()), *module, {});
  WEFT_CHECK(status.ok(), status.message());
  module->RemoveIf(
      [](const Module::Entry& entry) { return !entry.function.is_kernel(); });
  return *std::move(module);
}

struct DeepCopy : Mutator<DeepCopy> {
  static Node Leave(Node node) {
    return node.children().empty() ? std::move(node)
                                   : node.WithChildren(node.children());
  }
};

}  // namespace

std::string_view NameOf(ProgramShape shape) {
  constexpr std::string_view kNames[] = {"chain", "tree", "lets", "layers",
                                         "model"};
  return kNames[static_cast<size_t>(shape)];
}

Expr BuildArithmetic(ProgramShape shape, int64_t size, const Var& x,
                     const Var& y) {
  if (shape == ProgramShape::kTree) return Tree(size, 0, x, y);
  Expr chain = x;
  for (int64_t i = 0; i < size; ++i) {
    chain = Binary(Alternating(i), std::move(chain), y);
  }
  return chain;
}

Stmt BuildLets(int64_t size, const Var& x, const Var& y) {
  std::vector<Stmt> body;
  body.reserve(size + 1);
  Var last = x;
  for (int64_t i = 0; i < size; ++i) {
    Binary value(Alternating(i), std::move(last), y);
    last = Var("v", value.type());
    body.push_back(Let(last, std::move(value)));
  }
  body.push_back(Return(last));
  return Sequence(body);
}

Module BuildProgram(ProgramShape shape, int64_t size) {
  Module module;
  if (shape != ProgramShape::kModel) {
    const Var x("x", ScalarType(DType::kI32));
    const Var y = Var("y", x.type());
    module.Set("f", Function(Signature(Level::kKernel, {x, y}, x.type()),
                             shape == ProgramShape::kLets
                                 ? BuildLets(size, x, y)
                                 : Return(BuildArithmetic(shape, size, x, y))));
    return module;
  }
  static const Module& kernels = *new Module(ScheduledKernels());
  for (size_t i = 0; size > 0; i = (i + 1) % kernels.size()) {
    const auto& [name, kernel] = kernels.entries()[i];
    Walk(kernel,
         [&](const Node& node) { size -= node.children().empty() ? 0 : 1; });
    module.Add(name, DeepCopy().Mutate(Instantiate(kernel)).As<Function>());
  }
  return module;
}

int64_t CountOperations(const Module& module, ProgramShape shape) {
  int64_t count = 0;
  for (const Module::Entry& entry : module.entries()) {
    Walk(entry.function,
         [&](const Node& node) { count += node.children().empty() ? 0 : 1; });
  }
  return shape == ProgramShape::kLets ? count / 2 : count;
}

}  // namespace weft
