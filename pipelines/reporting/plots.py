"""Plots as SVG pictures. Their text is left to the browser, whose fonts show Chinese too."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pipelines.reporting.pages import data_url

COLOURS = ["#c2491d", "#1f6f8b", "#5b8c2a", "#7d4ea3", "#c99700", "#b03a6e", "#2a9d8f", "#6b4f3a", "#3d4db7"]
GREY = "#8a857c"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "dishlens",
    "text.parse_math": False,  # A dollar sign in a name is a dollar sign.
}


class Plot:
    """Draw on `axes` inside `drawing`, then read `url`."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure(figsize=(width, height), layout="constrained")
        self.axes: Axes = self.figure.add_subplot()

    def url(self) -> str:
        file = io.BytesIO()
        self.figure.savefig(
            file, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
        return data_url(file.getvalue(), "image/svg+xml")


@contextmanager
def drawing(width: float = 6.4, height: float = 3.6) -> Iterator[Plot]:
    """A plot in the reports' style. Call its `url` before the block ends."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Only the browser needs the glyphs.
        yield Plot(width, height)


def recall_plot(retrieval: Mapping[str, Any]) -> str:
    with drawing(8, 3.8) as plot:
        for name, metrics in retrieval.items():
            plot.axes.plot(list(map(int, metrics["recall"])), list(metrics["recall"].values()), "o-", ms=3, label=name)
        chance = next(iter(retrieval.values()))["chance"]["recall"]
        plot.axes.plot(list(map(int, chance)), list(chance.values()), "--", color=GREY, label="chance")
        plot.axes.set(xlabel="K", ylabel="True recipe in the top K", ylim=(0, None))
        plot.axes.yaxis.set_major_formatter(PercentFormatter(1))
        plot.figure.legend(loc="outside right upper")
        return plot.url()


def learning_plot(name: str, curve: Sequence[Mapping[str, float]]) -> str:
    """The training loss, and the first validation figure on an axis of its own."""
    epochs = [point["epoch"] for point in curve]
    with drawing(4.4, 2.6) as plot:
        plot.axes.plot(epochs, [point["loss"] for point in curve], "o-", ms=3, color=COLOURS[0])
        plot.axes.set(title=name, xlabel="Epoch")
        plot.axes.set_ylabel("training loss", color=COLOURS[0])
        plot.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if figure := next((key for key in curve[0] if key.startswith("val_")), None):
            right = plot.axes.twinx()
            right.plot(epochs, [point[figure] for point in curve], "o-", ms=3, color=COLOURS[1])
            right.set_ylabel(figure.replace("val_", "validation "), color=COLOURS[1])
            right.spines.right.set_visible(True)
        return plot.url()


def trend_plot(title: str, lines: Mapping[str, Mapping[int, float]], versions: int) -> str:
    with drawing(4.4, 2.6) as plot:
        for name, points in lines.items():
            plot.axes.plot(sorted(points), [points[number] for number in sorted(points)], "o-", ms=3, label=name)
        highest = max((value for points in lines.values() for value in points.values()), default=0)
        plot.axes.set(title=title, xlabel="Version", xlim=(0.5, versions + 0.5), ylim=(0, 1.08 * highest or 1))
        plot.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if title == "Coverage":
            plot.axes.yaxis.set_major_formatter(PercentFormatter(1))
        elif not any(lines):
            plot.axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        else:
            plot.figure.legend(loc="outside right upper")
        return plot.url()


def frequency_plot(counts: Sequence[int]) -> str:
    with drawing(4.4, 3.2) as plot:
        plot.axes.loglog(range(1, len(counts) + 1), [max(1, count) for count in counts])
        for axis in (plot.axes.xaxis, plot.axes.yaxis):
            axis.set_major_formatter("{x:,.0f}")
            axis.set_minor_formatter("")
        plot.axes.set(xlabel="Entries, commonest first", ylabel="Recipes")
        return plot.url()
