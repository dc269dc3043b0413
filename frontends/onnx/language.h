// The names of the formula language, in which the importers are written.

#ifndef WEFT_FRONTENDS_ONNX_LANGUAGE_H_
#define WEFT_FRONTENDS_ONNX_LANGUAGE_H_

#include "ops/array.h"
#include "ops/dims.h"

namespace weft::onnx_import {

using formula::Apply;
using formula::Array;
using formula::ArrayLike;
using formula::Arrays;
using formula::AxisAmong;
using formula::AxisList;
using formula::BroadcastShapes;
using formula::CallOf;
using formula::Concat;
using formula::Count;
using formula::Dim;
using formula::Dims;
using formula::Extent;
using formula::Format;
using formula::Ints;
using formula::Join;
using formula::Product;
using formula::Real;
using formula::Require;
using formula::Simpler;
using formula::Simplify;
using formula::ToDims;
using formula::ToExprs;
using formula::ToInts;
using formula::UnsupportedUnless;

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_LANGUAGE_H_
