"""Which sentence meets which noise, and at which SNR."""

import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import butter, resample_poly, sosfilt

Samples = NDArray[np.float64]

SNRS_DB = (0, 5, 10, 15)
WHITE_SECONDS = 60
PEAK = 0.99


@dataclass(frozen=True)
class Channel:
    rate: int
    pesq_mode: str
    pesq_name: str
    passband_hz: tuple[int, int] | None = None

    def carry(self, samples: Samples, rate: int) -> Samples:
        samples = resample_poly(samples, self.rate, rate)
        if self.passband_hz:
            sections = butter(4, self.passband_hz, "bandpass", fs=self.rate, output="sos")
            samples = sosfilt(sections, samples)
        return samples


WIDEBAND = Channel(16_000, "wb", "wide-band PESQ")
TELEPHONE = Channel(8_000, "nb", "narrow-band PESQ", (300, 3400))


@dataclass(frozen=True)
class Clip:
    noise: str
    snr_db: float
    sentence: str

    @property
    def name(self) -> str:
        return f"{self.noise}_{self.snr_db}_{self.sentence}"

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.wav"


def read_folder(folder: Path, channel: Channel) -> Iterator[tuple[str, Samples]]:
    """Each WAV or FLAC file that is wide enough for the channel, by name and mixed down."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".flac", ".wav"))
    if not paths:
        raise ValueError(f"{folder} holds no WAV or FLAC files")
    for path in paths:
        samples, rate = soundfile.read(path, always_2d=True)
        if rate < channel.rate:
            print(f"leaving out {path}: its rate is under {channel.rate} Hz", file=sys.stderr)
        else:
            yield path.stem, channel.carry(samples.mean(axis=1), rate)


def by_name(recordings: list[tuple[str, Samples]]) -> dict[str, Samples]:
    named = dict(recordings)
    if len(named) < len(recordings):
        raise ValueError("two recordings share a name, or a noise is called white")
    return named


def mix(clip: Clip, speech: Samples, noise: Samples) -> tuple[Samples, Samples]:
    """The clean and the noisy clip. The SNR is over the whole clip, pauses included."""
    spare = len(noise) - len(speech)
    if spare <= 0:
        raise ValueError(f"the noise {clip.noise} must be longer than the sentence {clip.sentence}")
    noise = noise[zlib.crc32(clip.name.encode()) % spare :][: len(speech)]
    if not (speech.any() and noise.any()):
        raise ValueError(f"the speech or the noise of {clip.name} is silent")
    gain = np.linalg.norm(speech) / np.linalg.norm(noise) * 10 ** (-clip.snr_db / 20)
    noisy = speech + gain * noise
    scale = PEAK / max(PEAK, np.abs(noisy).max())
    return scale * speech, scale * noisy


@dataclass(frozen=True)
class ClipSet:
    """Every sentence in every noise of one kind."""

    title: str
    channel: Channel
    folder: Path
    clips: list[Clip]

    @property
    def clean(self) -> Path:
        return self.folder / "clean"

    @property
    def noisy(self) -> Path:
        return self.folder / "noisy"

    def read(self, folder: Path) -> Iterator[Samples]:
        return (soundfile.read(clip.path(folder))[0] for clip in self.clips)

    def subsets(self) -> Iterator[tuple[str, list[bool]]]:
        """Which clips have each noise, and each SNR."""
        for noise in dict.fromkeys(clip.noise for clip in self.clips):
            yield noise.replace("|", r"\|"), [clip.noise == noise for clip in self.clips]
        for snr_db in sorted({clip.snr_db for clip in self.clips}):
            yield f"{snr_db} dB", [clip.snr_db == snr_db for clip in self.clips]

    def write(self, sentences: dict[str, Samples], noises: dict[str, Samples]) -> None:
        folders = (self.clean, self.noisy)
        for folder in folders:
            folder.mkdir(parents=True)
        for clip in self.clips:
            pair = mix(clip, sentences[clip.sentence], noises[clip.noise])
            for folder, samples in zip(folders, pair, strict=True):
                soundfile.write(clip.path(folder), samples, self.channel.rate, "FLOAT")


def write_sets(
    speech: Path, steady: Path, sudden: Path | None, channel: Channel, work: Path
) -> list[ClipSet]:
    """A set for each folder of noises. White noise joins the steady ones."""
    white = np.random.default_rng(0).standard_normal(WHITE_SECONDS * channel.rate)
    kinds = {"Steady": [("white", channel.carry(white, channel.rate))]}
    kinds["Steady"] += read_folder(steady, channel)
    if sudden:
        kinds["Sudden"] = list(read_folder(sudden, channel))
    sentences = by_name(list(read_folder(speech, channel)))
    sets = []
    for kind, recordings in kinds.items():
        noises = by_name(recordings)
        clips = [
            Clip(noise, SNRS_DB[turn % len(SNRS_DB)], sentence)
            for first_turn, sentence in enumerate(sentences)
            for turn, noise in enumerate(noises, first_turn)
        ]
        if not clips:
            empty = sudden if sentences else speech
            raise ValueError(f"{empty} holds no audio at {channel.rate} Hz or more")
        sets.append(ClipSet(f"{kind} noise", channel, work / kind, clips))
        sets[-1].write(sentences, noises)
    return sets


def write_clean_set(speech: Path, channel: Channel, work: Path) -> ClipSet:
    """The sentences as they are, to show what a denoiser does to clean speech."""
    sentences = by_name(list(read_folder(speech, channel)))
    clips = [Clip("none", np.inf, sentence) for sentence in sentences]
    clean = ClipSet("No noise", channel, work / "Clean", clips)
    clean.write(sentences, {"none": np.ones(1 + max(map(len, sentences.values())))})
    return clean
