"""What people hand to Weft: archives, other frameworks' files, wrong arrays and DLPack capsules."""

import io
import pickle
import subprocess
import sys
import zipfile

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import weft

DIGITS = "examples/digits/digits.onnx"
SEVEN = np.load("examples/digits/seven.npy")
A, B = np.array([5, 7], np.int32), np.array([1, 2], np.int32)


@pytest.fixture
def command(tmp_path):
    """Runs `weft run` on a function that subtracts, and gives all that it prints."""
    program = "func @main(a: i32[n], `b/0`: i32[n]) -> i32[n] { return sub(a, `b/0`) }"
    (tmp_path / "sub.weft").write_text(program)

    def run(*arguments, model="sub.weft"):
        words = [sys.executable, "-m", "weft", "run", model, *arguments]
        ended = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == (1 if ended.stderr else 0)
        return ended.stdout + ended.stderr

    return run


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_gives_all_inputs(command, save, tmp_path):
    save(tmp_path / "named.npz", **{"b/0": B, "a": A.astype(">i4")})
    save(tmp_path / "by=position.npz", A, B)
    save(tmp_path / "one.npz", anything=A)
    save(tmp_path / "more.npz", labels=["cat"], a=A)
    (tmp_path / "named.npz").rename(tmp_path / "é.NPZ")
    assert "[4, 5]" in command("--input", "é.NPZ")
    assert "[4, 5]" in command("--input", "a=more.npz", "--input", "b/0=[1, 2]")
    assert "[4, 5]" in command("--input", "by=position.npz")
    assert "[4, 5]" in command("--input", "a=one.npz", "--input", "b/0=é.NPZ")


def test_a_wrong_archive_is_explained(command, tmp_path):
    np.savez(tmp_path / "extra.npz", a=A, labels=B)
    np.savez(tmp_path / "short.npz", a=A)
    np.savez(tmp_path / "objects.npz", a=np.array([None]))
    whole = (tmp_path / "short.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[:100])
    (tmp_path / "flipped.npz").write_bytes(whole.replace(A.tobytes(), B.tobytes()))
    assert "extra.npz: there is no input `labels`" in command("--input", "extra.npz")
    assert "`b/0` is missing" in command("--input", "short.npz")
    assert "`a` is given twice" in command("--input", "short.npz", "--input", "a=[1]")
    assert "objects.npz: `a.npy`: " in command("--input", "objects.npz")
    assert "truncated" in command("--input", "cut.npz")
    assert "damaged" in command("--input", "flipped.npz")
    assert "no such file" in command("--input", "absent.npz")


def zipped(name):
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        archive.writestr(name, pickle.dumps({}))
    return contents.getvalue()


@pytest.mark.parametrize(
    ("extension", "contents", "remedy"),
    [
        (".pt", zipped("model/data.pkl"), "torch.onnx.export"),
        (".PTH", pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), "torch.onnx.export"),
        # The length of this header starts with the byte that an ONNX model starts with.
        (".safetensors", (8).to_bytes(8, "little") + b"{}      ", "optimum-cli export onnx"),
        (".gguf", b"GGUF\3\0\0\0", "optimum-cli export onnx"),
        (".ort", b"\x14\0\0\0ORTM", "Use the .onnx file"),
        (".tflite", b"\x1c\0\0\0TFL3", "tf2onnx"),
    ],
)
def test_another_frameworks_file_gets_the_way_to_onnx(
    command, extension, contents, remedy, tmp_path
):
    for name in ("model" + extension, "model.onnx", "model"):
        (tmp_path / name).write_bytes(contents)
        with pytest.raises(weft.FormatError, match=remedy):
            weft.compile(tmp_path / name)
    with pytest.raises(weft.FormatError, match=remedy):
        weft.compile(contents)
    assert remedy in command(model="model" + extension)


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        (SEVEN.astype(np.float64), "x.astype(np.float32)"),
        (SEVEN[0], "x[None]"),
        (SEVEN[None], "x[0]"),
        (SEVEN.transpose(0, 2, 3, 1), "x.transpose(0, 3, 1, 2)"),
        (SEVEN[0].transpose(1, 2, 0), "x[None].transpose(0, 3, 1, 2)"),
    ],
)
def test_a_wrong_array_gets_a_remedy_that_works(command, given, remedy, tmp_path):
    model = weft.compile(DIGITS)
    with pytest.raises(weft.Error) as refusal:
        model(given)
    assert f"`{remedy}`" in str(refusal.value)
    assert model(eval(remedy, {"x": given, "np": np})).argmax() == 7
    np.save(tmp_path / "x.npy", given)
    onnx.save(onnx.load(DIGITS), tmp_path / "digits.onnx")
    assert f"`{remedy}`" in command("--input", "image=x.npy", model="digits.onnx")


class Version1:
    """Gives only the capsules of DLPack 1.x."""

    def __init__(self, array, **options):
        self.array, self.options = array, options

    def __dlpack__(self, *, max_version, **ignored):
        return self.array.__dlpack__(max_version=max_version, **self.options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Version0(Version1):
    def __dlpack__(self):
        return self.array.__dlpack__()


def doubler(dtype):
    text = f"func @main(x: {dtype}[n]) -> {dtype}[n] {{ return add(x, x) }}"
    return weft.compile(weft.ir.parse(text))


def test_capsules_of_either_version_are_read_and_written():
    model, frozen = doubler("i32"), A.copy()
    frozen.flags.writeable = False
    strided = A.repeat(2)[::2]
    for given in (
        *(Version1(array) for array in (A, frozen, strided)),
        *(array.__dlpack__(max_version=(1, 0)) for array in (A, frozen, strided)),
        Version0(A),
        A.__dlpack__(),
    ):
        assert_array_equal(model(given), 2 * A)
    for wrap in (Version0, Version1):
        out = np.zeros_like(A)
        model.run([A], out=[wrap(out)])
        assert_array_equal(out, 2 * A)
    for unreachable in (Version1(frozen), Version1(out, copy=True)):
        with pytest.raises(TypeError, match="needs a writable"):
            model.run([A], out=[unreachable])


@pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("bf16", ml_dtypes.bfloat16)])
def test_a_result_gives_a_versioned_capsule(name, dtype):
    model = doubler(name)
    capsule = model(A.astype(dtype)).__dlpack__(max_version=(1, 0))
    assert "dltensor_versioned" in repr(capsule)
    assert_array_equal(model(capsule).astype(np.int32), 4 * A)
