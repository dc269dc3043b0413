"""faster-whisper's voice detector runs unchanged."""

import subprocess

import numpy as np


def test_it_finds_the_same_speech(on_both, tmp_path):
    sound = tmp_path / "speech.wav"
    sentence = "The train to the coast leaves from platform four at noon."
    subprocess.run(["espeak-ng", "-w", sound, sentence], check=True)
    (their_spans, their_chances), (spans, chances) = on_both("detect_speech.py", sound)
    assert len(spans) == 2
    assert spans == their_spans
    np.testing.assert_allclose(chances, their_chances, atol=1e-4)
