// Rewrites a kernel so that it also computes how far each of its results may be
// off. With `x` exact,
//
//   kernel @f(x: f32[n], y: mut f32[n]) { for i in 0..n { y[i] = exp(x[i]) } }
//
// becomes
//
//   kernel @f(x: f32[n], y: mut f32[n], radii: mut f32[n]) {
//     for i in 0..n { let t = exp(x[i]); y[i] = t; radii[i] = 32 * eps * t }
//   }

#ifndef WEFT_CHECKING_VALIDATION_BOUNDED_KERNEL_H_
#define WEFT_CHECKING_VALIDATION_BOUNDED_KERNEL_H_

#include <string_view>
#include <vector>

#include "ir/module.h"

namespace weft::validation {

// A module of the rewritten kernel, under the same name, and what that calls.
// For each parameter that is marked in `has_radius`, as every `mut` one must
// be, it takes one more at the end: an `f64`, or a buffer of the same shape. A
// returned value becomes a pair with its radius. The kernel fails where
// rounding could change a branch, a loop's bounds or the place of a store.
Module WithRadii(const Module& module, std::string_view kernel,
                 const std::vector<bool>& has_radius);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BOUNDED_KERNEL_H_
