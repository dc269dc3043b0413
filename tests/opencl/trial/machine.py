"""Makes do with what a machine has. Nothing is installed: only the environment changes."""

import ctypes
import dataclasses
import importlib.metadata
import json
import os
import re
import sys
import zipfile
from pathlib import Path

from tests.opencl.trial.processes import run_module

# Weft takes the machine's own if they are this recent.
_LEAST_VERSIONS = {"numpy": (2, 1), "ml_dtypes": (0, 5)}
_NVIDIA_DRIVER = "libnvidia-opencl.so.1"
_NVIDIA_FOLDERS = ("", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", "/usr/lib/wsl/lib")


class UnfitError(Exception):
    """The machine lacks something that the pack cannot bring."""


@dataclasses.dataclass(frozen=True)
class Device:
    choice: str  # For `--device`.
    listing: str
    is_cpu: bool
    description: dict[str, object]


def _prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, (str(folder), os.environ.get(variable))))


def _has_package(name: str) -> bool:
    try:
        numbers = re.findall(r"\d+", importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return False
    return tuple(map(int, numbers)) >= _LEAST_VERSIONS[name]


def unpack_wheels(wheels: Path, site: Path) -> None:
    for wheel in wheels.glob("*.whl"):
        name = wheel.name.partition("-")[0]
        if name in _LEAST_VERSIONS and _has_package(name):
            continue
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    _prepend("PYTHONPATH", site)
    sys.path.insert(0, str(site))


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _find_device(choice: str | None) -> Device | str:
    """Gives the reason if there is none."""
    listed = run_module("weft", "devices", seconds=60)
    default = re.search(r"^(\d+): .* \(default\)$", listed.out, re.MULTILINE)
    if choice is None and default is None:
        return listed.reason
    choice = choice or (default[1] if default else "")
    described = run_module("weft", "devices", choice, seconds=60)
    if described.status != 0:
        return described.reason
    description = json.loads(described.out)
    if description["is_cpu"] and f": {description['name']} (default)" not in listed.out:
        raise UnfitError("a device that is a CPU can be tried only where it is the default")
    return Device(choice, listed.out, description["is_cpu"], description)


def open_device(choice: str | None, loader: Path, scratch: Path) -> tuple[Device, list[str]]:
    """Also gives a note of each thing that had to be supplied."""
    notes = []
    if not _can_load("libOpenCL.so.1"):
        _prepend("LD_LIBRARY_PATH", loader)
        notes.append("The machine has no OpenCL loader, so the pack's own was used.")
    found = _find_device(choice)
    # Containers often get NVIDIA's driver without the file that registers it.
    if isinstance(found, str) or (found.is_cpu and choice is None):
        paths = (str(Path(folder, _NVIDIA_DRIVER)) for folder in _NVIDIA_FOLDERS)
        if driver := next(filter(_can_load, paths), None):
            vendors = scratch / "vendors"
            vendors.mkdir()
            (vendors / "nvidia.icd").write_text(f"{driver}\n")
            os.environ["OCL_ICD_VENDORS"] = f"{vendors}/"
            if Path(driver).is_absolute():
                _prepend("LD_LIBRARY_PATH", Path(driver).parent)
            notes.append(f"No GPU's driver was registered, so {driver} was named to the loader.")
            found = _find_device(choice)
    if isinstance(found, str):
        raise UnfitError(
            " ".join([found, *notes])
            + f"\nThe pack cannot bring a driver. NVIDIA's is {_NVIDIA_DRIVER}, which a container "
            "gets with the capability `compute`. Others register in /etc/OpenCL/vendors."
        )
    return found, notes
