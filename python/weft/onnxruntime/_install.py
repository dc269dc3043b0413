"""Makes `import onnxruntime` give Weft's module."""

import importlib.machinery
import sys
import warnings
from collections.abc import Iterator
from typing import Any

_OWN_NAME = "weft.onnxruntime"
_NAME = "onnxruntime"


class _DistributionFinder:
    """Answers `importlib.metadata`, which Transformers and others ask before they import it."""

    def find_spec(self, *arguments: object) -> None:
        """It finds no modules."""

    def find_distributions(self, context: Any) -> Iterator[Any]:
        if context.name == _NAME:
            # This import is slow, and whoever asks has made it already.
            from weft.onnxruntime._distribution import StandInDistribution

            yield StandInDistribution()


def install() -> None:
    """From now on, `import onnxruntime` in this process gives `weft.onnxruntime`.

    Call it before importing the packages that use ONNX Runtime, which need not be installed.
    """
    imported = sys.modules.get(_NAME)
    if imported is sys.modules[_OWN_NAME]:
        return
    if imported is not None:
        warnings.warn(
            "onnxruntime is already imported, and the modules that hold it go on using it; "
            "call weft.onnxruntime.install() first",
            RuntimeWarning,
            stacklevel=2,
        )
    # ONNX Runtime's tools are written in Python, and packages import them along with its API.
    if real := importlib.machinery.PathFinder.find_spec(_NAME):
        sys.modules[_OWN_NAME].__path__.extend(real.submodule_search_locations or ())
    for name in list(sys.modules):
        if name.partition(".")[0] == _NAME:
            del sys.modules[name]
    for name, module in list(sys.modules.items()):
        if f"{name}.".startswith(f"{_OWN_NAME}."):
            sys.modules[_NAME + name.removeprefix(_OWN_NAME)] = module
    if not any(isinstance(finder, _DistributionFinder) for finder in sys.meta_path):
        # It is last, so the record of a real ONNX Runtime still comes first.
        sys.meta_path.append(_DistributionFinder())
