// What the tests of the text format share.

#ifndef WEFT_IR_TEXT_ROUND_TRIP_TESTING_H_
#define WEFT_IR_TEXT_ROUND_TRIP_TESTING_H_

#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"

namespace weft {

inline Module Parsed(std::string_view text) {
  absl::StatusOr<Module> module = ParseModule(text, "t.weft");
  EXPECT_TRUE(module.ok()) << module.status().message();
  return std::move(module).value_or(Module());
}

// The message, or "" if `text` parses.
inline std::string ErrorOf(std::string_view text) {
  return std::string(ParseModule(text, "t.weft").status().message());
}

// Returns the text.
inline std::string ExpectRoundTrip(const Module& module) {
  std::string text = Print(module);
  EXPECT_TRUE(StructuralEqual(Parsed(text), module)) << text.substr(0, 4000);
  return text;
}

inline Module KernelModule(List<Var> params, Stmt body,
                           Type result = VoidType()) {
  Module module;
  module.Set("f", Function(Signature(Level::kKernel, params, std::move(result)),
                           std::move(body)));
  return module;
}

inline Module Returning(List<Var> params, const Expr& value) {
  return KernelModule(params, Return(value), value.type());
}

}  // namespace weft

#endif  // WEFT_IR_TEXT_ROUND_TRIP_TESTING_H_
