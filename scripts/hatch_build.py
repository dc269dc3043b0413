"""The hook by which Hatchling has Bazel build the native module, and adds the notices."""

import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Licences that Debian's copyright files refer to, and do not quote.
COMMON_LICENSES = ("Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3")


def notices(root: Path) -> dict[Path, str]:
    """Gives a name in the wheel for each file of terms. Only Debian has them all."""
    index = root / "third_party/NOTICE.md"
    rows = [line.split("|") for line in index.read_text().splitlines() if line.startswith("| `")]
    packages = [row[1].strip(" `") for row in rows]
    found = {Path("/usr/share/doc", name, "copyright"): f"{name}.txt" for name in packages}
    found |= {Path("/usr/share/common-licenses", name): f"{name}.txt" for name in COMMON_LICENSES}
    for file in importlib.metadata.files("pybind11") or ():
        if file.name == "LICENSE":
            found[Path(file.locate())] = "pybind11.txt"
    return {index: "NOTICE.md"} | {path: name for path, name in found.items() if path.exists()}


class NativeModuleHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        name = "weft/_native" + sysconfig.get_config_var("EXT_SUFFIX")
        self.scratch = tempfile.TemporaryDirectory()
        is_editable = version == "editable"
        module = root / "python" / name if is_editable else Path(self.scratch.name, "native.so")
        script = root / "scripts/build_native_module.sh"
        if subprocess.run(["bash", script, sys.executable, module, version]).returncode != 0:
            sys.exit("could not build Weft's native module")
        build_data.update(pure_python=False, infer_tag=True)
        if not is_editable:
            build_data["force_include"][str(module)] = name
            folder = f"weft-{self.metadata.version}.dist-info/licenses"
            for path, notice in notices(root).items():
                build_data["force_include"][str(path)] = f"{folder}/{notice}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
