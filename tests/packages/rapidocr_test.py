"""RapidOCR runs unchanged."""

import numpy as np


def test_it_reads_the_same_text_in_the_same_places(on_both):
    expected, actual = on_both("read_text.py")
    assert [text for text, _, _ in actual] == [
        ("Invoice 20931", "Total due: 148.50", "Thank you for your order"),
        ("Platform 4",),
    ]
    for (text, boxes, scores), theirs in zip(actual, expected, strict=True):
        assert text == theirs[0]
        np.testing.assert_array_equal(boxes, theirs[1])
        np.testing.assert_allclose(scores, theirs[2], atol=1e-4)
