#include "ir/text/payload_text.h"

#include <array>
#include <cstddef>

namespace weft {
namespace {

constinit std::array<PayloadText, kMaxKinds> payload_texts;

}  // namespace

void RegisterPayloadText(Kind kind, PayloadText text) {
  payload_texts[static_cast<size_t>(kind)] = text;
}

const PayloadText& PayloadTextOf(Kind kind) {
  return payload_texts[static_cast<size_t>(kind)];
}

}  // namespace weft
