"""Speaks a sentence into a WAV file, with a Piper voice as it is published."""

import argparse
import json
import subprocess
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

import weft

VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev example speak", description=__doc__)
    parser.add_argument("words", nargs="*", default=["A weft is the thread that crosses the warp."])
    parser.add_argument("-o", "--output", type=Path, default=Path("speech.wav"))
    options = parser.parse_args()
    config = json.loads(Path(hf_hub_download(VOICES, VOICE + ".json")).read_text("utf-8"))

    # The voice was trained on eSpeak's phonemes, with a pad after each.
    phonemes = subprocess.run(
        ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], "--stdin"],
        input=" ".join(options.words),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    table = config["phoneme_id_map"]
    symbols = "^" + ", ".join(phonemes.strip().splitlines()) + "."
    ids = [number for each in symbols if each in table for number in table[each] + table["_"]]
    ids += table["$"]

    voice = weft.compile(hf_hub_download(VOICES, VOICE))
    scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
    samples = voice(input=[ids], input_lengths=[len(ids)], scales=scales).ravel()

    rate = config["audio"]["sample_rate"]
    with wave.open(str(options.output), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    print(f"wrote {len(samples) / rate:.1f} s of speech to {options.output}")


if __name__ == "__main__":
    main()
