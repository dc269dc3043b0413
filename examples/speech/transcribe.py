"""Transcribes up to 30 seconds of English from a WAV file, with Whisper-tiny as it is published."""

import argparse
import wave
from pathlib import Path

import numpy as np
import numpy.typing as npt

import weft

RATE, SECONDS, WINDOW, HOP, BANDS = 16000, 30, 400, 160, 80
# The start of a transcript, English, the task, and no timestamps.
PROMPT = [50258, 50259, 50359, 50363]

Floats = npt.NDArray[np.float64]


def read_samples(path: Path) -> Floats:
    with wave.open(str(path)) as file:
        if file.getsampwidth() != 2 or not 0 < file.getnframes() <= SECONDS * file.getframerate():
            raise SystemExit(f"{path} must hold up to {SECONDS} seconds of 16-bit samples")
        frames = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        samples = frames.reshape(-1, file.getnchannels()).mean(axis=1) / 32768
        count = len(samples) * RATE // file.getframerate()
    resampled: Floats = np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)
    return resampled


def mel_filters() -> Floats:
    """Slaney's scale is linear up to 1,000 Hz, which is 15 mels, and then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triples = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(bins, at, [0, 2 / (at[2] - at[0]), 0]) for at in triples])


def spectrogram(samples: Floats) -> Floats:
    padded = np.pad(np.pad(samples, (0, SECONDS * RATE - len(samples))), WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[:-1:HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(mel_filters() @ power.T, 1e-10))
    scaled: Floats = (np.maximum(levels, levels.max() - 8) + 4) / 4
    return scaled


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev example transcribe", description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path("speech.wav"))
    source = spectrogram(read_samples(parser.parse_args().file))
    whisper = weft.Generator("Xenova/whisper-tiny")
    print(whisper.decode(whisper.generate(PROMPT, max_tokens=224, source=source)).strip())


if __name__ == "__main__":
    main()
