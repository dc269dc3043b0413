// Whatever the parser accepts and the verifier passes must print, and parse
// back equal.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "analysis/verifier.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "runtime/check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto module =
      weft::ParseModule({reinterpret_cast<const char*>(data), size}, "input");
  if (!module.ok() || !weft::Verify(*module).ok()) return 0;
  const auto reread = weft::ParseModule(weft::Print(*module), "printed");
  WEFT_CHECK(reread.ok(), reread.status().message());
  WEFT_CHECK(weft::StructuralEqual(*module, *reread), weft::Print(*module));
  return 0;
}
