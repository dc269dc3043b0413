"""fastembed runs unchanged."""

import numpy as np


def test_it_gives_the_same_embeddings(on_both):
    expected, actual = on_both("embed_sentences.py")
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    cat, kitten, rates = actual[:3]
    assert cat @ kitten > 0.5 > cat @ rates
