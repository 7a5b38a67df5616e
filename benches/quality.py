"""Mixes speech with noise, cleans it with `clearband` and its peers, and scores the results.

Every sentence meets white noise and every recorded noise once, at each SNR by turns. The same
folders always give the same mixtures. The scores are PESQ, STOI and SI-SDR.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import soundfile
    from denoising.clips import TELEPHONE, WIDEBAND, ClipSet, write_clean_set, write_sets
    from denoising.figure import Panel, Point, draw
    from denoising.measures import measure
    from denoising.peers import PEERS
    from denoising.systems import Package, Program, System, Table, cost, score_folder
    from joblib import Memory
except ImportError as error:
    sys.exit(f"{error}: run `{sys.executable} -m pip install -r benches/requirements.txt`")

METHODS = ("network", "model", "subspace", "masking", "subtraction", "klt")


def chosen_systems(options: argparse.Namespace) -> list[System]:
    own = [options.binary, "denoise", "--method"]
    peers = PEERS if options.peers == [] else options.peers or ()
    return [
        *(Program(f"`{method}`", [*own, method]) for method in options.methods),
        *(Program(f"`{method}`, stream", [*own, method, "--stream"]) for method in options.stream),
        *(Program(f"`{command}`", shlex.split(command)) for command in options.run),
        *(Package(name, PEERS[name].version()) for name in peers),
    ]


def print_rows(label: str, scores: Table, clips: ClipSet, detail: bool) -> float:
    """Returns the mean PESQ."""
    everything = (f"all {len(scores)}", [True] * len(scores))
    for group, members in [everything, *(clips.subsets() if detail else ())]:
        means = "{:.3f} | {:.3f} | {:.2f}".format(*scores[members].mean(axis=0))
        print(f"| {label} | {group} | {means} |", flush=True)
    return float(scores[:, 0].mean())


def print_quality(
    systems: list[System], clips: ClipSet, cache: Memory, detail: bool
) -> tuple[float, list[float]]:
    """Returns the mean PESQ of the input, and of each system."""
    print(f"| system | clips | {clips.channel.pesq_name} | STOI | SI-SDR, dB |")
    print("|---|---|--:|--:|--:|")
    noisy_scores = score_folder(clips, clips.noisy, cache, measure)
    return print_rows("noisy input", noisy_scores, clips, detail), [
        print_rows(system.label, system.score(clips, cache), clips, detail) for system in systems
    ]


def print_costs(systems: list[System], sets: list[ClipSet]) -> list[float]:
    print("| system | CPU µs for a second of audio |\n|---|--:|")
    costs = []
    for system in systems:
        costs.append(cost(system, sets))
        print(f"| {system.label} | {1e6 * costs[-1]:.0f} |", flush=True)
    return costs


def compare(options: argparse.Namespace, work: Path) -> None:
    systems, channel = chosen_systems(options), TELEPHONE if options.telephone else WIDEBAND
    sets = write_sets(options.speech, options.noise, options.sudden, channel, work)
    if options.clean:
        sets.append(write_clean_set(options.speech, channel, work))
    cache, qualities = Memory(options.cache, verbose=0), []
    costs = print_costs(systems, sets) if options.time or options.figure else []
    for clips in sets:
        if costs or len(sets) > 1:
            print(f"\n{clips.title}:\n")
        qualities.append(print_quality(systems, clips, cache, options.detail))
    if options.figure:
        labels = [system.label for system in systems]
        ours = [isinstance(row, Program) and options.binary in row.command for row in systems]
        panels = [
            Panel(clips.title, noisy, list(map(Point, labels, ours, costs, cleaned)))
            for clips, (noisy, cleaned) in zip(sets, qualities, strict=True)
        ]
        draw(panels, channel.pesq_name, options.figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("speech", type=Path, help="a folder of clean sentences, WAV or FLAC")
    add("noise", type=Path, help="a folder of noises, each longer than any sentence")
    add("--sudden", type=Path, metavar="FOLDER", help="noises that come and go, scored apart")
    add("--clean", action="store_true", help="score the sentences with no noise too")
    add("--methods", nargs="*", choices=METHODS, default=METHODS, help="default: all")
    add("--stream", nargs="*", choices=METHODS, default=(), help="methods to run as a stream")
    add("--peers", nargs="*", choices=PEERS, help="other denoisers; with no name, all of them")
    add("--run", nargs="*", default=(), help="commands that clean one folder into another")
    add("--telephone", action="store_true", help="mix at 8 kHz, filtered to 300-3400 Hz")
    add("--detail", action="store_true", help="add rows for each noise and each SNR")
    add("--time", action="store_true", help="time each system too")
    add("--figure", type=Path, metavar="PNG", help="time each system, and draw PESQ against cost")
    add("--cache", type=Path, metavar="FOLDER", help="keep the scores here for the next run")
    add("--binary", default="target/release/clearband", help="default: %(default)s")
    options = parser.parse_args()
    if (options.methods or options.stream) and not shutil.which(options.binary):
        parser.error(f"no {options.binary}: run `cargo build --release -p clearband-cli`")
    if options.figure and not options.figure.parent.is_dir():
        parser.error(f"there is no folder {options.figure.parent} for the figure")
    try:
        with tempfile.TemporaryDirectory() as work:
            compare(options, Path(work))
    except (OSError, ValueError, soundfile.SoundFileError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
