// The `weft` command, with a pass of your own in it.

#include <iostream>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "tools/weft_main.h"
#include "transforms/registry.h"

namespace {

weft::Function DoubleByAdding(weft::Function kernel) {
  weft::RewriteInPlace(kernel, [](weft::Mul product) -> weft::Expr {
    if (!product.lhs().Is<weft::Load>() || weft::AsInt(product.rhs()) != 2)
      return std::move(product);
    return product.lhs() + product.lhs();
  });
  return kernel;
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status added = weft::RegisterPass(
      {"double-by-adding", "Replace a[i] * 2 by a[i] + a[i]",
       weft::OnFunctions(weft::Level::kKernel, DoubleByAdding)});
  if (added.ok()) return weft::WeftMain(argc, argv);
  std::cerr << added.message() << "\n";
  return 1;
}
