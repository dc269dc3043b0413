// Greedy decoding with a key-value cache: decode MODEL COUNT TOKEN...
//
// The model takes tokens and the cache, and gives logits and the longer cache.
// One compilation serves the prompt and every later step.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <vector>

#include "absl/strings/numbers.h"
#include "driver/compile.h"
#include "driver/load.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::Status Decode(const char* path, int64_t count,
                    std::vector<int64_t> tokens) {
  WEFT_ASSIGN_OR_RETURN(Module module, LoadModule(path));
  std::vector<Value> args(1);
  for (const Var& past : module.Find("main")->params().subspan(1)) {
    const List<Expr> dims = DimsOf(past);
    WEFT_ASSIGN_OR_RETURN(
        args.emplace_back(),
        Tensor::Allocate(past.dtype(), {1, AsInt(dims[1]).value_or(1), 0,
                                        AsInt(dims[3]).value_or(1)}));
  }
  WEFT_ASSIGN_OR_RETURN(const auto model,
                        Compile(std::move(module), "main", {}));
  for (; count > 0; --count) {
    args[0] = Tensor::Wrap(DType::kI64, {1, std::ssize(tokens)}, tokens.data(),
                           nullptr);
    WEFT_ASSIGN_OR_RETURN(const Value results, model->Run(args));
    args = std::get<TupleValue>(results).items;
    const Tensor& logits = std::get<Tensor>(args[0]);
    const float* const end = logits.data_as<float>() + logits.size();
    const float* const last = end - logits.shape().back();
    tokens = {std::max_element(last, end) - last};
    std::cout << tokens[0] << std::endl;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  std::vector<int64_t> numbers;
  bool is_valid = argc > 3;
  for (int i = 2; i < argc; ++i)
    is_valid &= absl::SimpleAtoi(argv[i], &numbers.emplace_back());
  if (!is_valid) {
    std::cerr << "usage: decode MODEL COUNT TOKEN...\n";
    return 2;
  }
  const absl::Status status =
      weft::Decode(argv[1], numbers[0], {numbers.begin() + 1, numbers.end()});
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
