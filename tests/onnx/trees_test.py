"""Seeded tree ensembles of both forms, beside ONNX Runtime."""

import collections

import numpy as np
import pytest
from onnx import numpy_helper
from peer import RANDOM, assert_agrees, check, floats, one_node

import weft

ML = "ai.onnx.ml."
MODES = [f"BRANCH_{test}" for test in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
# The rows and the thresholds share these, so that every test meets its boundary.
VALUES = np.array([-np.inf, -1.5, -0.0, 0.1, 1, 2, np.inf])


def rows(count=150, dtype=np.float32):
    return RANDOM.choice([*VALUES, np.nan, 0.5], (count, 4)).astype(dtype)


def named_nodes(prefix, trees, votes, modes=MODES, depth=5):
    """`votes(tree)` gives the pairs of a target and a weight for a new leaf."""
    lists = collections.defaultdict(list)

    def add(start, **fields):
        for name, value in fields.items():
            lists[f"{start}_{name}"].append(value)

    for tree in range(trees):
        levels = [0]
        for number, level in enumerate(levels):
            is_leaf = level == depth or RANDOM.random() < 0.2
            first = 0 if is_leaf else len(levels)
            levels += [] if is_leaf else [level + 1] * 2
            add(
                "nodes",
                treeids=tree,
                nodeids=number,
                modes="LEAF" if is_leaf else str(RANDOM.choice(modes)),
                featureids=int(RANDOM.integers(4)),
                values=float(RANDOM.choice(VALUES)),
                truenodeids=first,
                falsenodeids=first and first + 1,
                missing_value_tracks_true=int(RANDOM.integers(2)),
            )
            for target, weight in votes(tree) if is_leaf else ():
                add(prefix, treeids=tree, nodeids=number, ids=int(target), weights=float(weight))
    return dict(lists)


def dense(targets):
    return lambda tree: enumerate(floats(targets))


def boosted(targets):
    return lambda tree: [(tree % targets, floats())]


def sparse(targets):
    return lambda tree: [(RANDOM.integers(targets), floats())]


def check_trees(op, x, **attributes):
    check(ML + op, x, symbolic={0: ["rows", 4]}, version=3, **attributes)


@pytest.mark.parametrize("trees", [1, 3, 8, 21])
@pytest.mark.parametrize("mode", MODES)
def test_each_test_with_missing_values(trees, mode):
    nodes = named_nodes("target", trees, dense(1), [mode])
    check_trees("TreeEnsembleRegressor", rows(), n_targets=1, **nodes)


@pytest.mark.parametrize("function", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("votes", [dense, boosted, sparse])
def test_aggregates(function, votes):
    nodes = named_nodes("target", 10, votes(3))
    options = {"n_targets": 3, "aggregate_function": function}
    # ONNX Runtime drops the base value of a target that gets no vote.
    options |= {} if votes is sparse else {"base_values": [1.0, 2.0, 3.0]}
    check_trees("TreeEnsembleRegressor", rows(), **options, **nodes)


@pytest.mark.parametrize("transform", [*TRANSFORMS, "PROBIT"])
@pytest.mark.parametrize("targets", [1, 2])
def test_transforms(transform, targets):
    nodes = named_nodes("target", 3, lambda tree: enumerate(RANDOM.uniform(0.02, 0.15, targets)))
    options = {"n_targets": targets, "post_transform": transform, "atol": 1e-4}
    check_trees("TreeEnsembleRegressor", rows(), **options, **nodes)


@pytest.mark.parametrize("votes", [dense, boosted, sparse])
@pytest.mark.parametrize("base", [{}, {"base_values": [0.1, -0.2, 0.3]}])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_several_classes(votes, base, transform):
    options = {"classlabels_strings": ["setosa", "été", ""], "post_transform": transform}
    nodes = named_nodes("class", 6, votes(3))
    check_trees("TreeEnsembleClassifier", rows(), outputs=2, **options, **base, **nodes)


@pytest.mark.parametrize(
    ("voted", "least", "base"),
    [
        *(([0], least, base) for least in (0, -0.25) for base in ([], [0.1], [0.1, 0.2])),
        ([1], 0, []),
        ([1], -0.25, [0.1]),
        ([0, 1], -0.25, []),
        ([0, 1], -0.25, [0.1]),
    ],
)
@pytest.mark.parametrize("transform", TRANSFORMS[:3])
def test_two_classes(voted, least, base, transform):
    def votes(tree):
        return [(target, RANDOM.uniform(least, 0.25)) for target in voted]

    options = {
        "classlabels_int64s": [7, 3] if len(voted) == 1 else [0, 1],
        "post_transform": transform,
    }
    options |= {"base_values": base} if base else {}
    nodes = named_nodes("class", 4, votes, depth=3)
    check_trees("TreeEnsembleClassifier", rows(40), outputs=2, **options, **nodes)


def test_of_two_probabilities_the_greater_wins():
    nodes = named_nodes("class", 4, lambda tree: enumerate(RANDOM.random(2)))
    args = ML + "TreeEnsembleClassifier", [rows()]
    model, feed = one_node(*args, outputs=2, classlabels_int64s=[7, 3], **nodes)
    labels, scores = weft.compile(model).run(feed)
    np.testing.assert_array_equal(labels, np.where(scores[:, 1] > scores[:, 0], 3, 7))


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.int32])
def test_other_inputs(dtype):
    nodes = named_nodes("class", 5, dense(3))
    x = rows(dtype=dtype) if dtype == np.float64 else RANDOM.integers(-2, 3, (50, 4)).astype(dtype)
    check_trees("TreeEnsembleClassifier", x, outputs=2, classlabels_int64s=[5, 6, 4], **nodes)


def test_thresholds_as_doubles():
    nodes = named_nodes("target", 5, dense(1))
    nodes["nodes_values_as_tensor"] = numpy_helper.from_array(np.array(nodes.pop("nodes_values")))
    check_trees("TreeEnsembleRegressor", rows(dtype=np.float64), n_targets=1, **nodes)


def test_any_number_of_rows():
    nodes = named_nodes("target", 2, dense(2))
    model, _ = one_node(
        ML + "TreeEnsembleRegressor", [rows()], symbolic={0: ["n", 4]}, n_targets=2, **nodes
    )
    assert_agrees(model, *({"a0": rows(count)} for count in (1, 2, 5, 127, 129, 1001)))
    assert weft.compile(model)(rows(0)).shape == (0, 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("function", range(4))
def test_the_newer_form(dtype, function):
    def tensor(values, kind=dtype):
        return numpy_helper.from_array(np.array(values, kind))

    # Each of two trees is a chain of seven branches, one of each mode.
    count = 14
    check(
        ML + "TreeEnsemble",
        rows(dtype=dtype),
        version=5,
        n_targets=2,
        aggregate_function=function,
        tree_roots=[0, 7],
        nodes_modes=tensor([*range(7), *reversed(range(7))], np.uint8),
        nodes_featureids=RANDOM.integers(4, size=count).tolist(),
        nodes_splits=tensor(RANDOM.choice(VALUES[1:-1], count)),
        nodes_missing_value_tracks_true=RANDOM.integers(2, size=count).tolist(),
        membership_values=tensor([2, 7, 1, np.nan, 1, 3, np.nan]),
        nodes_trueleafs=[1] * count,
        nodes_truenodeids=[*range(count)],
        nodes_falseleafs=[int(i % 7 == 6) for i in range(count)],
        nodes_falsenodeids=[i + 1 if i % 7 < 6 else count + i // 7 for i in range(count)],
        leaf_targetids=RANDOM.integers(2, size=count + 2).tolist(),
        leaf_weights=tensor(floats(count + 2)),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "a tree has a cycle"),
        ({"nodes_truenodeids": [9, 0, 0]}, "tree 0 has no node 9"),
        ({"nodes_featureids": [4, 0, 0]}, "the trees read 5 features"),
        ({"nodes_values": [0.5]}, "nodes_values must have 3 entries"),
        ({"target_ids": [0, 1]}, "a leaf votes for target 1 of 1"),
    ],
)
def test_a_damaged_tree_is_refused(change, message):
    stump = {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_featureids": [0, 0, 0],
        "nodes_values": [0.5, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        "target_treeids": [0, 0],
        "target_nodeids": [1, 2],
        "target_ids": [0, 0],
        "target_weights": [1.0, 2.0],
    }
    model, _ = one_node(ML + "TreeEnsembleRegressor", [rows()], n_targets=1, **stump | change)
    with pytest.raises(weft.Error, match=message):
        weft.compile(model)
