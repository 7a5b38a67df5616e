"""The rows of the table: how each is scored, and how it is timed."""

import resource
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from joblib import Memory, Parallel, delayed
from numpy.typing import NDArray

from .clips import ClipSet, Samples
from .measures import Scores, measure, measure_peer
from .peers import PEERS

# The cost is the difference between two lengths of audio, which leaves out the start-up.
SHORT_SECONDS, LONG_SECONDS = 1, 51
TIMED_ROUNDS = 5

# A row of PESQ, STOI and SI-SDR for each clip.
Table = NDArray[np.float64]


def score_folder(
    clips: ClipSet, folder: Path, cache: Memory, score: Callable[..., Scores], *more: str
) -> Table:
    job = delayed(cache.cache(score))
    audio = zip(clips.clips, clips.read(clips.clean), clips.read(folder), strict=True)
    jobs = (job(clip.name, clean, heard, clips.channel, *more) for clip, clean, heard in audio)
    return np.array(Parallel(n_jobs=-1, max_nbytes=None)(jobs))


def cpu_seconds(work: Callable[[], object], who: int) -> float:
    before = resource.getrusage(who)
    work()
    after = resource.getrusage(who)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


@dataclass(frozen=True)
class Program:
    """A command that cleans one folder into another."""

    label: str
    command: list[str]

    def run(self, noisy: Path, cleaned: Path) -> None:
        subprocess.run([*self.command, noisy, cleaned], check=True, stdout=subprocess.DEVNULL)

    def score(self, clips: ClipSet, cache: Memory) -> Table:
        with tempfile.TemporaryDirectory() as work:
            self.run(clips.noisy, cleaned := Path(work, "cleaned"))
            return score_folder(clips, cleaned, cache, measure)

    def time(self, samples: Samples, rate: int) -> float:
        with tempfile.TemporaryDirectory() as work:
            (noisy := Path(work, "noisy")).mkdir()
            soundfile.write(noisy / "timed.wav", samples, rate, "FLOAT")
            return cpu_seconds(lambda: self.run(noisy, Path(work, "out")), resource.RUSAGE_CHILDREN)


@dataclass(frozen=True)
class Package:
    """One of the `PEERS`."""

    name: str
    version: str

    @property
    def label(self) -> str:
        return PEERS[self.name].label

    def score(self, clips: ClipSet, cache: Memory) -> Table:
        return score_folder(clips, clips.noisy, cache, measure_peer, self.name, self.version)

    def time(self, samples: Samples, rate: int) -> float:
        """Resampling is not counted."""
        peer = PEERS[self.name]
        audio = peer.resample(samples, rate)
        return cpu_seconds(lambda: peer.run(*audio), resource.RUSAGE_SELF)


System = Program | Package


def cost(system: System, sets: list[ClipSet]) -> float:
    """Processor seconds for a second of audio, on mixtures from all over the `sets`."""
    rate = sets[0].channel.rate
    mixtures = [samples for clips in sets for samples in clips.read(clips.noisy)]
    order = np.random.default_rng(0).permutation(len(mixtures))
    audio = np.resize(np.concatenate([mixtures[index] for index in order]), LONG_SECONDS * rate)
    short, long = (
        min(system.time(audio[: seconds * rate], rate) for _ in range(TIMED_ROUNDS))
        for seconds in (SHORT_SECONDS, LONG_SECONDS)
    )
    if long <= short:
        raise ValueError(f"{system.label} took no longer for more audio: is the machine busy?")
    return (long - short) / (LONG_SECONDS - SHORT_SECONDS)
