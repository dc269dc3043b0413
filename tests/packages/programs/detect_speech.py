"""Finds speech between silences with faster-whisper's voice detector."""

import sys

import numpy as np
from faster_whisper import decode_audio, vad

speech = decode_audio(sys.argv[1])
silence = np.zeros(3 * 16000, np.float32)
audio = np.concatenate([silence, speech, silence, speech / 2, silence])
whole_frames = audio[: len(audio) // 512 * 512]
results = vad.get_speech_timestamps(audio), vad.get_vad_model()(whole_frames)
