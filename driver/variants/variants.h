// One compilation fixes every rank, and takes the axes that have one name to
// have one size. ONNX promises neither. So a call that a model cannot serve
// gets a variant of it, and the variants that were used last are kept.

#ifndef WEFT_DRIVER_VARIANTS_VARIANTS_H_
#define WEFT_DRIVER_VARIANTS_VARIANTS_H_

#include <functional>
#include <memory>

#include "driver/variants/kept_source.h"
#include "runtime/model.h"

namespace weft {

// A model that needs a call has an interface, and makes no contexts.
using CompileVariant =
    std::function<absl::StatusOr<std::shared_ptr<const Model>>(
        const OnnxSource&, const BeforeReading&)>;

bool MayNeedVariants(const Model& first);

// `first` is what `compile` gave for the source as it was kept.
std::shared_ptr<const Model> WithVariants(
    std::shared_ptr<const Model> first,
    std::shared_ptr<const KeptSource> source, CompileVariant compile);

}  // namespace weft

#endif  // WEFT_DRIVER_VARIANTS_VARIANTS_H_
