"""The scores of one clip. They depend on the arguments alone, so that they can be kept."""

import numpy as np
from pesq import PesqError, pesq
from pystoi import stoi

from .clips import Channel, Samples
from .peers import PEERS

# PESQ, STOI and SI-SDR.
Scores = tuple[float, float, float]


def si_sdr_db(clean: Samples, heard: Samples) -> float:
    target = clean * np.dot(heard, clean) / np.dot(clean, clean)
    with np.errstate(divide="ignore"):  # A perfect copy has an infinite ratio.
        return float(20 * np.log10(np.linalg.norm(target) / np.linalg.norm(heard - target)))


def measure(name: str, clean: Samples, heard: Samples, channel: Channel) -> Scores:
    try:
        opinion = pesq(channel.rate, clean, heard, channel.pesq_mode)
    except PesqError as error:
        raise ValueError(f"PESQ cannot score {name}: {error}") from None
    return opinion, stoi(clean, heard, channel.rate), si_sdr_db(clean, heard)


def measure_peer(
    name: str, clean: Samples, noisy: Samples, channel: Channel, peer: str, version: str
) -> Scores:
    """The `version` only tells one release's kept scores from another's."""
    return measure(name, clean, PEERS[peer].clean(noisy, clean, channel.rate), channel)
