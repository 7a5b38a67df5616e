#!/usr/bin/env python3
"""Compares clearband's decoding with ffmpeg's, for every format that docs/command-line.md lists.

Usage: tools/check_formats.py CLEARBAND [PATTERN]

PATTERN is a regular expression that selects cases by name. The exit status is 1 if any case fails.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ALL_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8)
PCM_COUNTS = (1, 2, 6)
MONO_AND_STEREO = (1, 2)
LITTLE_ENDIAN_PCM = "pcm_s16le pcm_s24le pcm_s32le pcm_f32le pcm_f64le"
BIG_ENDIAN_PCM = "pcm_s16be pcm_s24be pcm_s32be pcm_f32be pcm_f64be"
# Extensions, encoders with an optional sample format, and channel counts.
FORMATS = [
    ("wav rf64", f"pcm_u8 {LITTLE_ENDIAN_PCM} pcm_mulaw pcm_alaw", PCM_COUNTS),
    ("wav", "pcm_s16le", (8, 64)),
    ("wav", "adpcm_ima_wav adpcm_ms", MONO_AND_STEREO),
    ("aiff", f"pcm_s8 pcm_s16le {BIG_ENDIAN_PCM}", PCM_COUNTS),
    ("caf", f"{LITTLE_ENDIAN_PCM} {BIG_ENDIAN_PCM}", PCM_COUNTS),
    ("mov", f"pcm_u8 {LITTLE_ENDIAN_PCM} {BIG_ENDIAN_PCM}", MONO_AND_STEREO),
    ("mka", f"pcm_u8 {LITTLE_ENDIAN_PCM} pcm_s16be pcm_s24be pcm_s32be", PCM_COUNTS),
    ("caf m4a mov", "alac:s16p alac:s32p", ALL_COUNTS),
    ("flac oga mp4 mka", "flac:s16 flac:s32", ALL_COUNTS),
    ("mp3 mp4 mov mka", "libmp3lame", MONO_AND_STEREO),
    ("mp2", "mp2", MONO_AND_STEREO),
    ("aac m4a mov 3gp mka", "aac", MONO_AND_STEREO),
    ("opus mp4 webm", "libopus", ALL_COUNTS),
    ("ogg webm", "libvorbis", ALL_COUNTS),
    ("ogg", "vorbis", (2,)),
]
EXTRA_OPTIONS = {"rf64": ["-f", "wav", "-rf64", "always"]}
# ffmpeg's own Vorbis and Opus decoders differ from the reference ones in length and in samples.
REFERENCE_DECODERS = {"libopus": "libopus", "libvorbis": "libvorbis", "vorbis": "libvorbis"}
LOSSLESS_PREFIXES = ("pcm_", "flac", "alac")
# clearband processes 32-bit floats, and writes lossy input in 16 bits.
MIN_LOSSLESS_SNR_DB = 120.0
MIN_LOSSY_SNR_DB = 50.0
# ffmpeg's IMA ADPCM decoder multiplies where the specification adds shifted steps.
MIN_IMA_ADPCM_SNR_DB = 40.0
SAMPLE_RATE = 48_000
SAMPLE_COUNT = 12_007
# The most delay and padding that may stay where a file does not record them.
MAX_EXTRA_SAMPLES = 3_072


@dataclass(frozen=True)
class Case:
    extension: str
    encoder: str
    sample_format: str
    channel_count: int

    @property
    def name(self) -> str:
        fields = [self.encoder, self.sample_format, f"{self.channel_count}ch"]
        return f"{'-'.join(filter(None, fields))}.{self.extension}"

    @property
    def keeps_padding(self) -> bool:
        """Whether docs/command-line.md says that the encoder's delay or padding stays."""
        is_lossy = not self.encoder.startswith(LOSSLESS_PREFIXES)
        return is_lossy and self.extension in ("wav", "aac", "mp2", "mka", "webm")

    @property
    def min_snr_db(self) -> float:
        if self.encoder == "adpcm_ima_wav":
            return MIN_IMA_ADPCM_SNR_DB
        is_lossless = self.encoder.startswith(LOSSLESS_PREFIXES)
        return MIN_LOSSLESS_SNR_DB if is_lossless else MIN_LOSSY_SNR_DB


def list_cases() -> Iterator[Case]:
    for extensions, encoders, channel_counts in FORMATS:
        for extension in extensions.split():
            for encoder in encoders.split():
                name, _, sample_format = encoder.partition(":")
                for channel_count in channel_counts:
                    yield Case(extension, name, sample_format, channel_count)


def run_command(*arguments: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(arguments, input=stdin, capture_output=True, check=True).stdout


def encode_file(case: Case, path: Path) -> None:
    """Encodes a different tone in each channel, with noise and with a click for short blocks."""
    phases = np.outer(np.arange(SAMPLE_COUNT), 60 + 20 * np.arange(case.channel_count))
    signal = 0.3 * np.sin(2 * np.pi * phases / SAMPLE_RATE)
    signal += np.random.default_rng(0).uniform(-0.05, 0.05, signal.shape)
    signal[SAMPLE_COUNT // 2] += 0.4
    source = f"-f f64le -ar {SAMPLE_RATE} -ac {case.channel_count} -i -".split()
    options = ["-c:a", case.encoder, "-strict", "experimental"]
    options += ["-sample_fmt", case.sample_format] if case.sample_format else []
    options += EXTRA_OPTIONS.get(case.extension, [])
    run_command("ffmpeg", "-y", *source, *options, path, stdin=signal.astype("<f8").tobytes())


def decode_file(path: Path, decoder: str | None) -> tuple[NDArray[np.float64], int, int]:
    """Returns ffmpeg's samples, with one column for each channel, its rate and its channel mask."""
    options = ["-c:a", decoder] if decoder else []
    wav = run_command("ffmpeg", *options, "-i", path, "-c:a", "pcm_f64le", "-f", "wav", "-")
    channel_count, sample_rate, mask = (
        int.from_bytes(wav[start:end], "little") for start, end in [(22, 24), (24, 28), (40, 44)]
    )
    samples = np.frombuffer(wav[wav.index(b"data") + 8 :], "<f8")
    return samples.reshape(-1, channel_count), sample_rate, mask


def has_channel_mask(path: Path) -> bool:
    """ffmpeg guesses a mask where a file has none, but ffprobe does not."""
    streams = json.loads(run_command("ffprobe", "-show_streams", "-of", "json", path))["streams"]
    return "channel_layout" in streams[0]


def find_failure(case: Case, clearband: Path, directory: Path) -> str | None:
    encoded, output = directory / case.name, directory / "output.wav"
    encode_file(case, encoded)
    run_command(clearband, "denoise", encoded, output, "--limit-db", "0", "--method", "subtraction")
    expected, expected_rate, expected_mask = decode_file(
        encoded, REFERENCE_DECODERS.get(case.encoder)
    )
    actual, actual_rate, actual_mask = decode_file(output, None)
    if (actual_rate, actual.shape[1]) != (expected_rate, expected.shape[1]):
        return f"{actual.shape[1]} channels at {actual_rate} Hz"
    if actual_mask != expected_mask and has_channel_mask(output):
        return f"channel mask {actual_mask:#x}, expected {expected_mask:#x}"
    if not 0 <= len(actual) - SAMPLE_COUNT <= case.keeps_padding * MAX_EXTRA_SAMPLES:
        return f"{len(actual)} samples, expected {SAMPLE_COUNT}"
    expected, actual = expected[: len(actual)], actual[: len(expected)]
    error_power = np.sum((actual - expected) ** 2, axis=0) + 1e-30
    snr_db = np.min(10 * np.log10(np.sum(expected**2, axis=0) / error_power))
    return None if snr_db >= case.min_snr_db else f"SNR {snr_db:.1f} dB in the worst channel"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clearband", type=Path)
    parser.add_argument("pattern", nargs="?", default="")
    arguments = parser.parse_args()
    cases = [case for case in list_cases() if re.search(arguments.pattern, case.name)]
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        for case in cases:
            try:
                failure = find_failure(case, arguments.clearband.resolve(), Path(directory))
            except subprocess.CalledProcessError as error:
                failure = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            if failure is not None:
                failure_count += 1
                print(f"{case.name}: {failure}", flush=True)
    print(f"{len(cases) - failure_count} of {len(cases)} cases match ffmpeg")
    return 1 if failure_count or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
