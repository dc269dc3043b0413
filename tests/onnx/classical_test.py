"""Linear models, SVMs, scalers, encoders and maps, beside ONNX Runtime."""

import numpy as np
import pytest
from onnx import numpy_helper
from peer import assert_agrees, check, floats, integers, one_node, parsed
from small_models import f32, i64

import weft

ML = "ai.onnx.ml."
TRANSFORMS = pytest.mark.parametrize("transform", ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"])
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]
WORDS = np.array([["a", "naïve", ""], ["ab", "a longer word than any key", "b"]], object)


def numbers(count):
    return floats(count).tolist()


@TRANSFORMS
@pytest.mark.parametrize(("scores", "classes"), [(1, 2), (2, 2), (3, 3)])
def test_linear_models(transform, scores, classes):
    model = {"coefficients": numbers(4 * scores), "intercepts": numbers(scores)}
    model["post_transform"] = transform
    check(ML + "LinearRegressor", floats(9, 4), targets=scores, **model)
    labels = ["no", "yes", "maybe"][:classes]
    check(ML + "LinearClassifier", floats(9, 4), outputs=2, classlabels_strings=labels, **model)
    labels = [4, 2, 9][:classes]
    check(ML + "LinearClassifier", integers(-3, 3, 4), outputs=2, classlabels_ints=labels, **model)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("one_class", [0, 1])
def test_svm_regressor(kernel, one_class):
    shared = {"rho": [0.2], "one_class": one_class, "kernel_type": kernel}
    shared["kernel_params"] = [0.3, 0.5, 3.0]
    vectors = {"n_supports": 5, "support_vectors": numbers(20), "coefficients": numbers(5)}
    check(ML + "SVMRegressor", floats(9, 4), **shared, **vectors)
    check(ML + "SVMRegressor", floats(9, 4), **shared, n_supports=0, coefficients=numbers(4))


def check_svm(sizes, has_probabilities, **options):
    count, pairs = sum(sizes), len(sizes) * (len(sizes) - 1) // 2
    options |= {"prob_a": numbers(pairs), "prob_b": numbers(pairs)} if has_probabilities else {}
    check(
        ML + "SVMClassifier",
        floats(20, 4),
        outputs=2,
        vectors_per_class=sizes,
        support_vectors=numbers(count * 4),
        coefficients=numbers(count * (len(sizes) - 1)),
        rho=numbers(pairs),
        kernel_params=[0.3, 0.5, 2.0],
        classlabels_ints=[5, 1, 8, 2][: len(sizes)],
        **options,
    )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("sizes", [[3, 2], [2, 3, 1, 2]])
@pytest.mark.parametrize("has_probabilities", [False, True])
def test_svm_classifier(kernel, sizes, has_probabilities):
    check_svm(sizes, has_probabilities, kernel_type=kernel)


@TRANSFORMS
def test_svm_transforms(transform):
    for sizes in ([3, 2], [2, 1, 2]):
        check_svm(sizes, False, kernel_type="RBF", post_transform=transform)
    linear = {"coefficients": numbers(12), "rho": [0.1], "kernel_params": [0.0] * 3}
    linear |= {"classlabels_strings": ["a", "b", "c"], "post_transform": transform}
    check(ML + "SVMClassifier", floats(20, 4), outputs=2, **linear)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_scalers(dtype):
    x = (floats(5, 3) * 3).astype(dtype)
    x[0] = 0
    check(ML + "Scaler", x, offset=numbers(3), scale=numbers(3))
    check(ML + "Scaler", np.stack([x, x], 2), offset=numbers(3), scale=numbers(3))
    check(ML + "Scaler", x[1], offset=numbers(1), scale=numbers(1))
    for norm in ("MAX", "L1", "L2"):
        check(ML + "Normalizer", x, norm=norm)
    check(ML + "ArrayFeatureExtractor", x, i64([2], [0]))
    check(ML + "ArrayFeatureExtractor", x[1], i64(1, 1))
    check(ML + "FeatureVectorizer", x, x[:, :2].copy(), inputdimensions=[2, 3])


def test_binarizer_and_imputer():
    x = f32([1, np.nan, 3], [np.nan, 0, -1])
    check(ML + "Binarizer", np.nan_to_num(x), threshold=1.0)
    check(ML + "Imputer", x, imputed_value_floats=[7.0, 8.0, 9.0], replaced_value_float=np.nan)
    check(ML + "Imputer", x, imputed_value_floats=[7.0], replaced_value_float=3.0)
    check(
        ML + "Imputer", i64([1, -1], [-1, 2]), imputed_value_int64s=[7, 8], replaced_value_int64=-1
    )


KEYS = {
    "strings": (["b", "", "naïve", "a"], WORDS),
    "int64s": ([9, -(2**63), 4, 2**62], i64([4, 5, -(2**63)], [2**62, 2**63 - 1, 9])),
    "floats": ([0.5, np.inf, -1.0, 0.0], f32([0.5, -0.0, 7], [np.inf, -np.inf, np.nan])),
}


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("values", KEYS)
def test_label_encoder(keys, values):
    lists = {f"keys_{keys}": KEYS[keys][0], f"values_{values}": KEYS[values][0][::-1]}
    check(ML + "LabelEncoder", KEYS[keys][1], version=2, **lists)
    defaults = {"default_string": "none of them", "default_int64": 77, "default_float": 2.5}
    check(ML + "LabelEncoder", KEYS[keys][1], version=2, **lists, **defaults)


def test_many_keys():
    keys = np.unique(integers(0, 5000, 1000))[::-1]
    x = integers(-5, 5005, 3000)
    check(ML + "LabelEncoder", x, version=2, keys_int64s=keys, values_int64s=keys * 2)
    check(
        ML + "CategoryMapper",
        x.astype(str).astype(object),
        cats_strings=map(str, keys),
        cats_int64s=keys,
    )


def test_other_encoders():
    tensors = {"keys": [np.nan, 2.0], "values": [5.0, 6.0], "default": [9.0]}
    lists = {f"{name}_tensor": numpy_helper.from_array(np.array(v)) for name, v in tensors.items()}
    check(ML + "LabelEncoder", np.array([2, np.nan, 3]), version=4, **lists)
    for x in (WORDS, i64(1, 0, 2, -1)):
        default = {"default_int64": 9} if x is WORDS else {"default_string": "?"}
        check(ML + "LabelEncoder", x, classes_strings=["b", "a"], **default)
        check(ML + "CategoryMapper", x, cats_strings=["b", "a"], cats_int64s=[2, 0], **default)
    check(ML + "OneHotEncoder", WORDS, cats_strings=["b", "a", "naïve"])
    check(ML + "OneHotEncoder", f32(3.7, 1, 2), cats_int64s=[3, 2])
    model, feed = one_node(ML + "OneHotEncoder", [WORDS], cats_strings=["a"], zeros=0)
    with pytest.raises(weft.Error, match="a value is in none of the categories"):
        weft.compile(model).run(feed)


def test_strings_move_and_compare():
    model = parsed(
        """
        g (string[n, 3] x, bool[3] keeps) => (string[?, ?] all, bool[n, 3] same, string[?] last) {
          other = Constant <value_strings = ["b", "", "a word"]> ()
          same = Equal (x, other)
          mixed = Where (keeps, x, other)
          joined = Concat <axis = 0> (x, mixed)
          all = Transpose (joined)
          at = Constant <value_int = -1> ()
          last = Gather <axis = 1> (all, at)
        }""",
        opset=19,
    )
    keeps = np.array([True, False, False])
    assert_agrees(model, {"x": WORDS, "keeps": keeps}, {"x": WORDS[:1], "keeps": ~keeps})
    with pytest.raises(ValueError, match="`x` has a string with a zero byte"):
        weft.compile(model)([["a\0", "", ""]], keeps)


@pytest.mark.parametrize(
    ("key", "labels"), [("string", 'strings = ["é", "a"]'), ("int64", "int64s = [5, 2]")]
)
def test_zip_map(key, labels):
    model = parsed(f"""g (float[n, 2] x) => (seq(map({key}, float)) y) {{
        y = ai.onnx.ml.ZipMap <classlabels_{labels}> (x) }}""")
    assert_agrees(model, {"x": floats(3, 2)}, {"x": floats(0, 2)})
    (port,) = weft.InferenceSession(model).get_outputs()
    assert (port.type, port.shape) == (f"seq(map({key},tensor(float)))", [])


def test_maps_as_inputs():
    model = parsed("""g (map(string, float) x) => (float[1, 3] y) {
        y = ai.onnx.ml.DictVectorizer <string_vocabulary = ["b", "é", "a"]> (x) }""")
    assert_agrees(model, {"x": {"a": 1.5, "unknown": 2.0, "é": 3.0}}, {"x": {"b": 1.0}})
    for form in ("DENSE", "SPARSE"):
        model = parsed(f"""g (map(int64, float) x) => (float[1, ?] y) {{
            y = ai.onnx.ml.CastMap <map_form = "{form}", max_map = 5> (x) }}""")
        assert_agrees(model, {"x": {3: 1.5, 0: 2.0, 9: 4.0}})


def test_a_missing_category_is_an_unknown_one():
    model = parsed("""g (string[n] x) => (float[n, 2] y) {
        y = ai.onnx.ml.OneHotEncoder <cats_strings = ["a", "b"]> (x) }""")
    assert_agrees(model, {"x": np.array(["b", np.nan, None], object)})
