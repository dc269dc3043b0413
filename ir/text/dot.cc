#include "ir/text/dot.h"

#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "ir/free_variables.h"
#include "ir/rewrite.h"
#include "ir/text/printer.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int kMaxLines = 60;
constexpr size_t kMaxColumns = 160;

// Left-aligned lines, in which nothing means anything to Graphviz.
std::string Label(std::string_view text) {
  std::string label = "label=\"";
  int lines = 0;
  for (const std::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (++lines > kMaxLines) return label + "...\\l\"";
    for (size_t i = 0; i < line.size(); ++i) {
      const bool continues_character = (line[i] & 0xC0) == 0x80;
      if (i >= kMaxColumns && !continues_character) {
        label += "...";
        break;
      }
      if (line[i] == '"' || line[i] == '\\') label += '\\';
      label += line[i] == '&' ? "&amp;" : std::string(1, line[i]);
    }
    label += "\\l";
  }
  return label + '"';
}

// Each box is printed by itself, so the printer cannot tell namesakes apart.
Function WithDistinctNames(Function function) {
  absl::flat_hash_map<std::string, int> counts;
  RewriteInPlace<Sharing::kTree>(function, [&](const Definition& definition) {
    const Var& var = definition.var();
    std::string name = var.name();
    while (counts[name]++ > 0)
      name = absl::StrCat(var.name(), "_", counts[var.name()]++ / 2);
    return name == var.name() ? var : Var(name, var.type(), var.var_kind());
  });
  return function;
}

std::string Declaration(const Var& var) {
  return absl::StrCat(Print(var), ": ", Print(var.type()));
}

class Drawing {
 public:
  void Add(const std::string& name, const Function& function) {
    absl::StrAppend(&text_, "  subgraph cluster_", next_id_++, " {\n    ",
                    Label(Print(Global(name, function.signature()))), "\n");
    boxes_.clear();
    if (function.is_kernel()) {
      std::string params;
      for (const Var& param : function.params())
        params += Declaration(param) + "\n";
      Exits exits = {Box(params, "style=rounded ")};
      AddControl(function.body(), exits);
    } else {
      for (const Var& param : function.params())
        boxes_[param] = Box(Declaration(param), "style=rounded ");
      AddData(function.body());
    }
    text_ += "  }\n";
  }

  std::string Finish() && {
    return absl::StrCat("digraph {\n  node [shape=box fontname=monospace]\n",
                        text_, "}\n");
  }

 private:
  // The boxes from which control reaches the next statement.
  using Exits = std::vector<int>;

  int Box(std::string_view text, std::string_view style = "") {
    absl::StrAppend(&text_, "    n", next_id_, " [", style, Label(text), "]\n");
    return next_id_++;
  }

  void Arrow(int from, int to, std::string_view text = "") {
    absl::StrAppend(&text_, "    n", from, " -> n", to,
                    text.empty() ? "" : " [" + Label(text) + "]", "\n");
  }

  void AddData(const Stmt& body) {
    for (const Stmt& stmt : StatementsOf(body)) {
      if (const auto* dataflow = stmt.TryAs<Dataflow>()) {
        AddData(dataflow->body());
        continue;
      }
      const auto* let = stmt.TryAs<Let>();
      const int box =
          Box(let != nullptr ? absl::StrCat(Print(let->value()), "\n",
                                            Declaration(let->var()))
                             : Print(stmt));
      for (const Var& used : FreeVariables(stmt)) {
        if (const auto from = boxes_.find(used); from != boxes_.end())
          Arrow(from->second, box);
      }
      if (let != nullptr) boxes_[let->var()] = box;
      if (const auto* cast = stmt.TryAs<MatchCast>()) boxes_[cast->var()] = box;
    }
  }

  void AddControl(const Stmt& body, Exits& exits) {
    std::string pending;
    const auto follow_with = [&](int box) {
      for (const int from : std::exchange(exits, {box})) Arrow(from, box);
    };
    const auto flush = [&] {
      if (!pending.empty()) follow_with(Box(std::exchange(pending, "")));
    };
    for (const Stmt& stmt : StatementsOf(body)) {
      const auto* cfg = stmt.TryAs<Cfg>();
      if (cfg == nullptr) {
        pending += Print(stmt) + "\n";
        continue;
      }
      flush();
      for (const BasicBlock& block : cfg->blocks())
        boxes_[block.label()] = Box(TextOf(block));
      follow_with(boxes_[cfg->blocks()[0].label()]);
      exits = Connect(*cfg);
    }
    flush();
  }

  static std::string TextOf(const BasicBlock& block) {
    std::string text = Print(block.label());
    for (const Var& param : block.params())
      absl::StrAppend(&text, "  ", Declaration(param));
    return absl::StrCat(text, "\n", Print(block.body()));
  }

  Exits Connect(const Cfg& cfg) {
    Exits exits;
    for (const BasicBlock& block : cfg.blocks()) {
      const int from = boxes_[block.label()];
      const List<Stmt> stmts = StatementsOf(block.body());
      const Stmt last = stmts.empty() ? Nop() : stmts.back();
      if (const auto* jump = last.TryAs<Jump>()) {
        Arrow(from, boxes_[jump->label()]);
      } else if (const auto* branch = last.TryAs<Branch>()) {
        Arrow(from, boxes_[branch->if_true().label()], "true");
        Arrow(from, boxes_[branch->if_false().label()], "false");
      } else if (!last.Is<Return>()) {
        exits.push_back(from);
      }
    }
    return exits;
  }

  std::string text_;
  int next_id_ = 0;
  // Where each value or label of the current function is defined.
  absl::flat_hash_map<Var, int> boxes_;
};

}  // namespace

std::string PrintDot(const Module& module) {
  Drawing drawing;
  for (const auto& [name, function] : module.entries())
    drawing.Add(name, WithDistinctNames(function));
  return std::move(drawing).Finish();
}

}  // namespace weft
