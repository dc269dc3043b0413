#include "ir/text/printer.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "ir/text/payload_text.h"
#include "ir/text/write/writer.h"
#include "ir/walk.h"

namespace weft {
namespace text {
namespace {

constexpr int64_t kMaxInlineElements = 16;

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.data_as<const char>(),
          static_cast<size_t>(tensor.byte_size())};
}

// Numbers cannot show a NaN's payload, or a bool that is neither 0 nor 1.
bool FitsInline(const Tensor& tensor) {
  if (tensor.size() > kMaxInlineElements) return false;
  const size_t width = ByteWidth(tensor.dtype());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    Scalar value = tensor.Get(i);
    if (IsFloat(tensor.dtype()) && std::isnan(value.f)) {
      value.f = std::numeric_limits<double>::quiet_NaN();
    }
    char parsed[sizeof(Scalar)];
    StoreScalar(tensor.dtype(), value, parsed);
    if (std::memcmp(parsed, &BytesOf(tensor)[i * width], width) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string Writer::ModuleText(const Module& module) {
  module_ = &module;
  for (const Module::Entry& entry : module.entries()) {
    if (!out_.empty()) Write("\n");
    outermost_ = &entry.function;
    has_sharing_.reset();
    const std::string global = "@" + QuotedIfNeeded(entry.name);
    if (const std::optional<AffineMap> map = AsAffineMap(entry.function)) {
      WriteAffineMap(*map, global);
    } else {
      WriteFunction(entry.function, global);
    }
    FinishDeclaration();
  }
  WriteConstantDefinitions();
  if (externs_.empty()) return std::move(out_);
  // They are known only now, but read best at the top.
  std::string rest = std::exchange(out_, "");
  WriteExternDeclarations();
  rest.insert(0, out_ + "\n");
  return rest;
}

std::string Writer::NodeText(const Node& node) {
  if (!node) return "?";
  if (const auto* type = node.TryAs<Type>()) {
    WriteType(*type);
  } else if (const auto* expr = node.TryAs<Expr>()) {
    WriteExpr(*expr);
  } else if (const auto* stmt = node.TryAs<Stmt>()) {
    for (const Stmt& line : StatementsOf(*stmt)) {
      if (!out_.empty()) NewLine();
      WriteStmt(line);
    }
  } else {
    WriteGeneric(node);
  }
  shared_.InsertLabels(out_);
  return std::move(out_);
}

bool Writer::MayRepeat(const Node& node) {
  if (outermost_ != nullptr && node == outermost_->body()) return false;
  if (!has_sharing_) {
    has_sharing_ = !Walk(*outermost_, [&](const Node& inner) {
      const bool is_shared = !inner.unique() && inner != *outermost_ &&
                             !inner.children().empty() &&
                             !inner.Is<Definitions>();
      return is_shared ? WalkStep::kStop : WalkStep::kContinue;
    });
  }
  return *has_sharing_;
}

void Writer::FinishDeclaration() {
  Write("\n");
  shared_.InsertLabels(out_);
  names_.Clear();
}

void Writer::WriteFunction(const Function& function, std::string_view global) {
  const size_t outer = names_.Mark();
  WriteLevel(function.signature());
  if (!global.empty()) absl::StrAppend(&out_, " ", global);
  // Parameters choose their names first, since inputs are matched by them.
  for (const Var& param : function.params()) names_.Define(param);
  if (function.self()) {
    names_.Define(function.self());
    Write(global.empty() ? " " : " as ");
    WriteName(function.self());
  }
  WriteSignature(function.signature());
  if (function.attributes()) {
    Write(" with(");
    WriteAttributes(function.attributes());
    Write(")");
  }
  Write(" ");
  const BareType outer_returned =
      std::exchange(returned_, BareTypeOf(function.result()));
  WriteBraces(function.body());
  returned_ = outer_returned;
  // The end of a declaration forgets all names at once.
  if (global.empty()) names_.Restore(outer);
}

void Writer::WriteAffineMap(const AffineMap& map, std::string_view global) {
  const auto define = [&](const Var& var) {
    names_.Define(var);
    WriteName(var);
  };
  absl::StrAppend(&out_, map.is_set() ? "set " : "map ", global, "(");
  WriteList(List<Var>(map.dimensions), define);
  Write(map.symbols.empty() ? ")" : ")[");
  WriteList(List<Var>(map.symbols), define);
  Write(map.symbols.empty() ? " = (" : "] = (");
  WriteList(List<Expr>(map.results),
            [&](const Expr& result) { WriteExpr(result); });
  Write(")");
}

void Writer::WriteLevel(const FunctionType& signature) {
  if (signature.purity() == Purity::kImpure) Write("impure ");
  Write(signature.level() == Level::kKernel ? "kernel" : "func");
}

// The caller has defined the parameters, and ends the scope.
void Writer::WriteSignature(const FunctionType& signature) {
  for (const Var& symbol : signature.symbols().vars()) names_.Define(symbol);
  Write("(");
  WriteList(signature.params(), [&](const Var& var) { WriteTypedName(var); });
  Write(")");
  if (IsVoid(signature.result())) return;
  Write(" -> ");
  WriteType(signature.result());
}

void Writer::WriteAttributes(const Attributes& attributes) {
  WriteList(attributes.all(), [&](const Attribute& attribute) {
    Write(QuotedIfNeeded(attribute.name()));
    Write(" = ");
    WriteExpr(attribute.value());
  });
}

// A function of the module, or another signature, may have the same name.
void Writer::WriteExtern(const Extern& external) {
  const auto [entry, is_new] =
      extern_names_.try_emplace(external, external.name());
  std::string& name = entry->second;
  if (is_new && module_ != nullptr) {
    externs_.push_back(external);
    for (size_t suffix = externs_.size();
         module_->Find(name) != nullptr ||
         !taken_extern_names_.insert(name).second;
         ++suffix) {
      name = absl::StrCat(external.name(), "_", suffix);
    }
  }
  Write("@" + QuotedIfNeeded(name));
}

void Writer::WriteExternDeclarations() {
  for (const Extern& external : std::exchange(externs_, {})) {
    Write("extern ");
    WriteLevel(external.signature());
    Write(" ");
    WriteExtern(external);
    for (const Var& param : external.signature().params()) names_.Define(param);
    WriteSignature(external.signature());
    if (extern_names_.at(external) != external.name()) {
      Write(" = " + Quoted(external.name(), '"'));
    }
    FinishDeclaration();
  }
}

void Writer::WriteConstant(const Constant& constant) {
  const Tensor& tensor = constant.tensor();
  const bool fits = FitsInline(tensor);
  std::string name = NameOf(constant);
  // A single number says more than its name does.
  const bool is_in_place = fits && (name.empty() || tensor.size() == 1);
  if (is_in_place || options_.elide_constants) {
    absl::StrAppend(&out_, "const ",
                    FormatTensorType(tensor.dtype(), tensor.shape()), " ");
    if (!fits) return Write("elided");
    if (tensor.size() == 0) return Write("[]");
    return Write(FormatTensorElements(tensor, kMaxInlineElements));
  }
  const auto [entry, is_new] =
      constant_numbers_.try_emplace(constant.address(), constants_.size());
  if (is_new) {
    if (name.empty()) name = absl::StrCat("c", entry->second);
    if (taken_constant_names_.contains(name))
      absl::StrAppend(&name, "_", entry->second);
    while (!taken_constant_names_.insert(name).second) name += '_';
    constants_.emplace_back(constant, QuotedIfNeeded(name));
  }
  absl::StrAppend(&out_, "$", constants_[entry->second].second);
}

void Writer::WriteConstantDefinitions() {
  if (!constants_.empty()) Write("\n");
  for (const auto& [constant, name] : constants_) {
    const Tensor& tensor = constant.tensor();
    absl::StrAppend(&out_, "const $", name, ": ",
                    FormatTensorType(tensor.dtype(), tensor.shape()), " = \"",
                    absl::Base64Escape(BytesOf(tensor)), "\"\n");
  }
}

void Writer::WriteGeneric(const Node& node) {
  const KindInfo& info = node.info();
  absl::StrAppend(&out_, "node ", info.name);
  if (info.payload.size != 0) {
    const auto print = PayloadTextOf(node.kind()).print;
    return Write(print != nullptr ? " " + Quoted(print(node), '"') : " elided");
  }
  if (node.tag() != 0) absl::StrAppend(&out_, ".", node.tag());
  Write("(");
  const size_t outer = names_.Mark();
  List<Node> rest = node.children();
  std::string_view separator;
  for (const Slot& slot : info.slots) {
    const bool many = slot.arity == Arity::kMany;
    const List<Node> children =
        rest.first(many ? node.children().size() + 1 - info.slots.size() : 1);
    rest.remove_prefix(children.size());
    if (many ? children.empty() : !children[0]) continue;
    absl::StrAppend(&out_, std::exchange(separator, ", "), slot.name,
                    many ? " = [" : " = ");
    WriteList(children,
              [&](const Node& child) { WriteGenericChild(child, slot.role); });
    if (many) Write("]");
  }
  Write(")");
  if (!info.exports) names_.Restore(outer);
  if (node.type_node() && info.typing != Typing::kDerived) {
    Write(" -> ");
    WriteType(node.type_node().As<Type>());
  }
}

void Writer::WriteGenericChild(const Node& child, Role role) {
  const size_t outer = names_.Mark();
  if (!child) {
    Write("?");
  } else if (role == Role::kDefinition) {
    names_.Define(child.As<Var>());
    WriteTypedName(child.As<Var>());
  } else if (const auto* expr = child.TryAs<Expr>()) {
    WriteExpr(*expr);
  } else if (const auto* stmt = child.TryAs<Stmt>()) {
    Write("do ");
    WriteBraces(*stmt);
  } else if (const auto* type = child.TryAs<Type>()) {
    Write("is ");
    WriteType(*type);
  } else if (child.info().exports) {
    WithStack([&] { WriteGeneric(child); });
  } else {
    WriteOnce(child, false, [&] { WriteGeneric(child); });
  }
  if (role == Role::kRegion) names_.Restore(outer);
}

}  // namespace text

std::string Print(const Module& module, const PrintOptions& options) {
  return text::Writer(options).ModuleText(module);
}

std::string Print(const Node& node) {
  return text::Writer({.elide_constants = true}).NodeText(node);
}

}  // namespace weft
