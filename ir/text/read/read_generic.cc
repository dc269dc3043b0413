// Parses `node Name(slot = child, …)`, the form of registered kinds and of the
// parts that they may hold. The kind's description drives it.

#include <limits>

#include "ir/text/payload_text.h"
#include "ir/text/read/reader.h"

namespace weft::text {
namespace {

// A node of a kind that is known only at run time.
class GenericNode : public Node {
 public:
  GenericNode(Kind kind, uint16_t tag, Type type, List<Node> children) {
    Init(kind, tag, std::move(type), children);
    if (info().derive_type != nullptr) InitType(info().derive_type(*this));
  }
};

}  // namespace

Kind Reader::KindNamed(const Token& name) const {
  std::vector<std::string_view> known;
  for (size_t i = 0; i < KindCount(); ++i) {
    const auto kind = static_cast<Kind>(i);
    const KindInfo& info = InfoOf(kind);
    if (kind < Kind::kFirstRegistered && info.category != Category::kPart) {
      continue;
    }
    if (info.name == name.text) return kind;
    known.push_back(info.name);
  }
  FailUnknown("registered kind", name, known);
}

Node Reader::ReadGeneric() {
  const Span span = Take().span;
  const Kind kind = KindNamed(Take());
  const KindInfo& info = InfoOf(kind);
  if (info.payload.size != 0) {
    const auto parse = PayloadTextOf(kind).parse;
    if (parse == nullptr) {
      Fail(span, info.name, " has a payload, and no registered text for it");
    }
    const Token text = Expect(TokenKind::kString, "the payload, as a string");
    return WithSpan(ValueOrFail(parse(ValueOf(text)), text.span), span);
  }

  const uint64_t tag = At(TokenKind::kItem) ? TakeIndex() : 0;
  if (tag > std::numeric_limits<uint16_t>::max()) {
    Fail(span, "a tag has 16 bits");
  }
  const size_t outer = names_.Mark();
  const std::vector<Node> children = ReadSlots(info);
  if (!info.exports) names_.Restore(outer);
  Type type;
  if (info.typing != Typing::kNone && info.typing != Typing::kDerived) {
    Expect(TokenKind::kArrow, "`->` and the type");
    type = ReadType();
  }
  Node node = GenericNode(kind, tag, std::move(type), children);
  if (const auto* attributes = node.TryAs<Attributes>()) {
    if (children.empty()) Fail(span, "attributes cannot be empty");
    return WithSpan(Attributes(attributes->entries()), span);  // Sorted.
  }
  return WithSpan(std::move(node), span);
}

std::vector<Node> Reader::ReadSlots(const KindInfo& info) {
  Expect(TokenKind::kOpenParen, "`(`");
  std::vector<Node> children;
  for (const Slot& slot : info.slots) {
    if (token_.text != slot.name && slot.arity != Arity::kOne) {
      if (slot.arity == Arity::kMaybe) children.emplace_back();
      continue;
    }
    Expect(slot.name);
    Expect(TokenKind::kAssign, "`=`");
    if (slot.arity == Arity::kMany) {
      Expect(TokenKind::kOpenBracket, "`[`");
      ReadList(TokenKind::kCloseBracket,
               [&] { children.push_back(ReadChild(slot)); });
    } else {
      children.push_back(ReadChild(slot));
    }
    if (!Accept(TokenKind::kComma) && !At(TokenKind::kCloseParen)) {
      FailInList(TokenKind::kCloseParen);
    }
  }
  Expect(TokenKind::kCloseParen, "`)`, as no later slot has this name");
  return children;
}

Node Reader::ReadChild(const Slot& slot) {
  const Span span = token_.span;
  const size_t outer = names_.Mark();
  Node child = WithStack([&] { return ReadAnyChild(slot.role); });
  if (slot.role == Role::kRegion) names_.Restore(outer);
  if (!slot.accepts(child)) {
    Fail(span, "the slot `", slot.name, "` cannot hold this");
  }
  return child;
}

Node Reader::ReadAnyChild(Role role) {
  if (Accept(TokenKind::kQuestion)) return {};
  if (role == Role::kDefinition) return ReadDefinition();
  const Keyword keyword = KeywordHere();
  if (keyword == Keyword::kDo || keyword == Keyword::kIs) {
    Take();
    return keyword == Keyword::kDo ? Node(ReadBraces()) : Node(ReadType());
  }
  if (keyword == Keyword::kNode &&
      InfoOf(KindNamed(next_)).category == Category::kPart) {
    return ReadGeneric();
  }
  if (!At(TokenKind::kLabel)) return ReadExpr();
  if (next_.kind == TokenKind::kAssign) {
    const Token label = Take();
    Take();
    if (token_.keyword != Keyword::kNode) FailExpecting("`node`");
    Part part = ReadGenericAs<Part>("a part");
    DefineLabel(label, part);
    return part;
  }
  const auto entry = labels_.find(token_.text);
  const bool is_part = entry != labels_.end() && entry->second.Is<Part>();
  return is_part ? ReadLabelUse() : Node(ReadExpr());
}

}  // namespace weft::text
