"""The picture of quality against cost."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

# The legend's text, the colour and the marker. The colours are Okabe and Ito's.
OURS = ("clearband", "#0072B2", "o")
OTHERS = ("peers", "#D55E00", "s")
# Where a label may stand beside its point, best first: right, left, over, under, and the corners.
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))
GAP_POINTS = 6


@dataclass(frozen=True)
class Point:
    label: str
    ours: bool
    cost: float
    pesq: float


@dataclass(frozen=True)
class Panel:
    title: str
    noisy_pesq: float
    points: list[Point]


def plot(axes: Axes, panel: Panel) -> None:
    axes.set(title=panel.title, xscale="log", xlabel="CPU seconds for a second of audio")
    axes.margins(x=0.22, y=0.08)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    for ours, (name, colour, marker) in ((True, OURS), (False, OTHERS)):
        if places := [(point.cost, point.pesq) for point in panel.points if point.ours == ours]:
            costs, scores = zip(*places, strict=True)
            axes.plot(costs, scores, linestyle="", marker=marker, color=colour, label=name)
    axes.axhline(panel.noisy_pesq, color="0.5", linestyle="--", linewidth=1, label="noisy input")


def annotate(axes: Axes, point: Point, side: tuple[int, int]) -> Annotation:
    return axes.annotate(
        point.label.replace("`", ""),
        (point.cost, point.pesq),
        xytext=(GAP_POINTS * side[0], GAP_POINTS * side[1]),
        textcoords="offset points",
        horizontalalignment=("right", "center", "left")[side[0] + 1],
        verticalalignment=("top", "center", "bottom")[side[1] + 1],
        color=(OURS if point.ours else OTHERS)[1],
        fontsize=9,
    )


def label_points(axes: Axes, points: list[Point]) -> None:
    """Gives each label the first side on which it fits and covers nothing, or else the last."""
    centres = axes.transData.transform([(point.cost, point.pesq) for point in points])
    taken = [Bbox([centre, centre]).padded(GAP_POINTS) for centre in centres]
    for point in points:
        for side in SIDES:
            label = annotate(axes, point, side)
            box = label.get_window_extent()
            inside = axes.bbox.x0 < box.x0 and box.x1 < axes.bbox.x1
            if side == SIDES[-1] or (inside and not box.count_overlaps(taken)):
                break
            label.remove()
        taken.append(box)


def draw(panels: list[Panel], pesq_name: str, path: Path) -> None:
    figure = Figure(figsize=(5.5 * len(panels), 4.6), dpi=120, layout="constrained")
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels, strict=True):
        plot(axes, panel)
    row[0].set_ylabel(pesq_name)
    handles, names = row[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=3, frameon=False)
    # The labels are placed in pixels, so the layout must be final.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes, panel in zip(row, panels, strict=True):
        label_points(axes, panel.points)
    figure.savefig(path)
