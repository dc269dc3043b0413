"""The build backend that pip calls (PEP 517). Bazel builds the native module, and this packs it."""

import base64
import hashlib
import io
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {each}" for each in PROJECT["dependencies"]),
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"' for each in needs]
    return "\n".join(lines) + "\n"


def _build_native_module() -> bytes:
    script = """
        ROOT=$1
        for part in dependencies bazel wheel; do source "$ROOT/scripts/$part.sh"; done
        build_native_module "$2" "$3"
    """
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "native.so")
        command = ["bash", "-euc", script, "bash", str(ROOT), sys.executable, str(built)]
        if subprocess.run(command).returncode != 0:
            sys.exit("could not build Weft's native module")
        return built.read_bytes()


def _record(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(contents)}\n"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: dict[str, Any] | None = None
) -> str:
    folder = Path(metadata_directory, f"{RELEASE}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(_metadata())
    return folder.name


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    python = f"cp{sysconfig.get_config_var('py_version_nodot')}"
    tag = f"{python}-{python}-{sysconfig.get_platform().replace('-', '_')}"
    files = {
        str(path.relative_to(ROOT / "python")): path.read_bytes()
        for path in sorted((ROOT / "python/weft").rglob("*"))
        if path.suffix in (".py", ".pyi", ".typed")
    }
    files["weft/_native.so"] = _build_native_module()
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    for name, text in {
        "METADATA": _metadata(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: weft\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "entry_points.txt": f"[console_scripts]\n{scripts}",
    }.items():
        files[f"{RELEASE}.dist-info/{name}"] = text.encode()
    record = f"{RELEASE}.dist-info/RECORD"
    files[record] = "".join([*(_record(*file) for file in files.items()), f"{record},,\n"]).encode()

    wheel = Path(wheel_directory, f"{RELEASE}-{tag}.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, contents in files.items():
            # With no time stamp, equal builds give equal wheels.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    sdist = Path(sdist_directory, f"{RELEASE}.tar.gz")
    with tarfile.open(sdist, "w:gz", format=tarfile.PAX_FORMAT) as archive:
        for name in filter(None, tracked.split("\0")):
            archive.add(ROOT / name, f"{RELEASE}/{name}")
        metadata = _metadata().encode()
        entry = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return sdist.name


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
