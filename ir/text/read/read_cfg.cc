// Parses control-flow graphs. A jump may name a later block, so the blocks are
// built only when all have been read.

#include "ir/text/read/reader.h"

namespace weft::text {

Stmt Reader::ReadCfg() {
  const Span span = token_.span;
  const size_t outer = names_.Mark();
  std::vector<OpenBlock> blocks;
  absl::flat_hash_map<std::string, size_t> positions;
  OpenBraces();
  do {
    const Token name =
        Expect(TokenKind::kBlockName, "a block, as in `^entry:`");
    if (!positions.try_emplace(ValueOf(name), blocks.size()).second) {
      Fail(name.span, "this `cfg` already has a block ", name.text);
    }
    blocks.push_back(ReadBasicBlock(name));
  } while (!Accept(TokenKind::kCloseBrace));
  names_.Restore(outer);

  const auto close_jump = [&](OpenJump& jump, Span at) {
    const auto position = positions.find(ValueOf(jump.target));
    if (position == positions.end()) {
      FailIfInDoubt(jump.target);
      Fail(jump.target.span, "this `cfg` has no block ", jump.target.text);
    }
    const OpenBlock& target = blocks[position->second];
    return WithSpan(
        Jump(target.label, SettleArguments(jump.arguments, target.params)), at);
  };
  std::vector<BasicBlock> closed;
  for (OpenBlock& block : blocks) {
    auto& jumps = block.jumps;
    if (block.condition) {
      block.stmts.push_back(WithSpan(
          Branch(block.condition, close_jump(jumps[0], jumps[0].target.span),
                 close_jump(jumps[1], jumps[1].target.span)),
          block.exit_span));
    } else if (!jumps.empty()) {
      block.stmts.push_back(close_jump(jumps[0], block.exit_span));
    }
    const Span at = block.label.span();
    closed.push_back(WithSpan(
        BasicBlock(block.label, block.params, SequenceAt(block.stmts, at)),
        at));
  }
  Cfg cfg(closed);
  cfg.set_labels(WithSpan(cfg.take_labels(), span));
  return cfg;
}

Reader::OpenBlock Reader::ReadBasicBlock(const Token& name) {
  OpenBlock block;
  block.label = NewVariable(name, OpaqueType(Opaque::kLabel));
  if (Accept(TokenKind::kOpenParen)) {
    ReadList(TokenKind::kCloseParen,
             [&] { block.params.push_back(ReadDefinition()); });
  }
  Expect(TokenKind::kColon, "`:`");
  for (; !At(TokenKind::kBlockName) && !At(TokenKind::kCloseBrace);
       NextStatement()) {
    if (!block.jumps.empty()) FailExpecting("the next block after a jump");
    const Keyword keyword = KeywordHere();
    if (keyword != Keyword::kGoto && keyword != Keyword::kBranch) {
      Recovering([&] {
        block.stmts.push_back(ReadStatement());
        EndStatement();
      });
      continue;
    }
    block.exit_span = Take().span;
    if (keyword == Keyword::kBranch) {
      block.condition = ReadExpr();
      Expect(TokenKind::kComma, "`,` and two blocks");
      block.jumps.push_back(ReadJump());
      Expect(TokenKind::kComma, "`,` and a second block");
    }
    block.jumps.push_back(ReadJump());
  }
  return block;
}

Reader::OpenJump Reader::ReadJump() {
  OpenJump jump;
  jump.target = Expect(TokenKind::kBlockName, "a block, such as `^exit`");
  if (At(TokenKind::kOpenParen)) jump.arguments = ReadArguments();
  if (jump.arguments.attributes) {
    Fail(jump.arguments.attributes.span(), "a jump takes no attributes");
  }
  return jump;
}

}  // namespace weft::text
