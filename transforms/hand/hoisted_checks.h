// `check-bounds` runs again after a schedule, and could not hoist the checks of
// guarded loops. So those that it hoisted before take a form that it learns
// from:
//
//   if 0 < n { assert n - 1 < m }
//   if 0 < n { assert n + 1 < m }     =>    assert !(0 < n) || n + 1 < m

#ifndef WEFT_TRANSFORMS_HAND_HOISTED_CHECKS_H_
#define WEFT_TRANSFORMS_HAND_HOISTED_CHECKS_H_

#include "transforms/loop/primitives/site.h"

namespace weft::hand {

Stmt WithChecksAsFacts(const Stmt& body, Site& site);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_HOISTED_CHECKS_H_
