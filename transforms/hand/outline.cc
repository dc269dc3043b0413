#include "transforms/hand/outline.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/stack.h"
#include "ir/text/printer.h"
#include "ir/walk.h"

namespace weft::hand {
namespace {

std::string Range(const Var& var, const Expr& begin, const Expr& end) {
  return absl::StrCat(var.name(), " in ", Print(begin), "..", Print(end));
}

// "" for a node that gets no line.
std::string LineOf(const Node& node) {
  if (const auto* loop = node.TryAs<For>()) {
    std::string line = "for " + Range(loop->var(), loop->begin(), loop->end());
    if (AsInt(loop->step()) != 1)
      absl::StrAppend(&line, " step ", Print(loop->step()));
    if (loop->for_kind() != ForKind::kSerial)
      absl::StrAppend(&line, " ", MarkOf(*loop));
    return line;
  }
  if (const auto* reduce = node.TryAs<Reduce>()) {
    return "reduce " +
           absl::StrJoin(reduce->axes(), ", ",
                         [](std::string* out, const Axis& axis) {
                           *out += Range(axis.var(), axis.begin(), axis.end());
                         });
  }
  if (const auto* alloc = node.TryAs<Alloc>())
    return absl::StrCat("alloc ", alloc->buffer().name(), ": ",
                        Print(alloc->buffer().type()));
  return node.Is<Store>() ? "store " + node.As<Store>().buffer().name() : "";
}

void Append(const Node& code, size_t depth, std::string& text) {
  Walk(code, [&](const Node& node) {
    const std::string line = LineOf(node);
    if (line.empty()) return WalkStep::kContinue;
    absl::StrAppend(&text, std::string(2 * depth, ' '), line, "\n");
    for (const Node& child : node.children())
      WithStack([&] { Append(child, depth + 1, text); });
    return WalkStep::kSkip;
  });
}

}  // namespace

std::string_view MarkOf(const For& loop) {
  if (loop.for_kind() == ForKind::kUnrolled) return "unrolled";
  return loop.for_kind() == ForKind::kVectorized ? "vectorized" : "parallel";
}

std::string Outline(const Stmt& body) {
  std::string text;
  Append(body, 0, text);
  return text;
}

}  // namespace weft::hand
