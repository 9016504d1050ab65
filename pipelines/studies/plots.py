"""The studies' plots."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from statistics import mean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pipelines.reporting.plots import COLOURS, GREY, Plot, drawing

WIDTH = 10
COLUMNS = 3
LONGEST_LABEL = 40
LINE_STYLES = ("-", "--", ":")


def metric_panels(
    values: Mapping[str, Sequence[Sequence[float]]], groups: Sequence[str], accuracies: Sequence[float] | None
) -> str:
    """A panel for each measure, with each group's scores: side by side, or against the groups' accuracies."""
    places = accuracies or range(len(groups))
    with drawing(WIDTH, 2.3 * math.ceil(len(values) / COLUMNS)) as plot:
        for axes, (measure, scores) in zip(_panels(plot, len(values), COLUMNS), values.items(), strict=True):
            for place, group in zip(places, scores, strict=True):
                axes.plot([place] * len(group), group, "o", ms=4, color=COLOURS[1], alpha=0.5)
            axes.plot(places, list(map(mean, scores)), "_-" if accuracies else "_", ms=16, mew=2, color=COLOURS[0])
            axes.set_title(measure)
            if accuracies:
                axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            else:
                axes.set_xticks(places, [textwrap.fill(_label(name), 20) for name in groups])
                axes.set_xlim(-0.5, len(groups) - 0.5)
        if accuracies:
            plot.figure.supxlabel("The snapshot's top-1 accuracy on Food-101", size="medium")
        return plot.url()


def class_plot(runs: Mapping[str, Mapping[str, float]]) -> str:
    """Each run's accuracy on each class, with the last run's best class on top."""
    *_, last = runs.values()
    classes = sorted(last, key=last.__getitem__)
    with drawing(WIDTH, 1.2 + 0.2 * len(classes)) as plot:
        rows = [[run[name] for name in classes] for run in runs.values()]
        plot.axes.hlines(range(len(classes)), np.min(rows, axis=0), np.max(rows, axis=0), color=GREY, lw=0.8)
        for name, row in zip(runs, rows, strict=True):
            plot.axes.plot(row, range(len(classes)), "o", label=name, clip_on=False)
        plot.axes.set_yticks(range(len(classes)), [_label(name.replace("_", " ")) for name in classes])
        plot.axes.set(xlabel="Top-1 accuracy", xlim=(0, 1), ylim=(-0.7, len(classes) - 0.3))
        plot.axes.xaxis.set_major_formatter(PercentFormatter(1))
        plot.figure.legend(loc="outside upper center", ncols=len(runs))
        return plot.url()


def epoch_plot(runs: Mapping[str, Sequence[float]]) -> str:
    with drawing(WIDTH, 2.8) as plot:
        for name, accuracies in runs.items():
            plot.axes.plot(range(1, len(accuracies) + 1), accuracies, "o-", ms=4, label=name, clip_on=False)
        plot.axes.set(xlabel="Epoch", ylabel="Top-1 accuracy", ylim=(0, 1))
        plot.axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        plot.axes.yaxis.set_major_formatter(PercentFormatter(1))
        plot.figure.legend(loc="outside right upper")
        return plot.url()


def cut_off_plot(sources: Mapping[str, Sequence[float]]) -> str:
    """Each source's words per photo at the cut-offs 1, 2, 3 and so on. A line ends where no word is left."""
    with drawing(WIDTH, max(4, 0.22 * len(sources))) as plot:
        for place, shares in enumerate(sources.values()):
            style = LINE_STYLES[place // len(COLOURS) % len(LINE_STYLES)]
            plot.axes.semilogy(range(1, len(shares) + 1), [share or math.nan for share in shares], f"o{style}", ms=3)
        plot.axes.set(xlabel="Words must be seen at least this often", ylabel="Distinct words per photo")
        plot.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        plot.axes.yaxis.set_major_formatter("{x:g}")
        plot.axes.yaxis.set_minor_formatter("")
        plot.figure.legend(plot.axes.lines, list(map(_label, sources)), loc="outside right upper")
        return plot.url()


def word_panels(sources: Mapping[str, Mapping[str, float]]) -> str:
    """Each source's commonest words, by the times that they occur per photo."""
    columns = 2 if len(sources) in (2, 4) else COLUMNS
    with drawing(WIDTH, 2.6 * math.ceil(len(sources) / columns)) as plot:
        for place, (axes, (name, words)) in enumerate(
            zip(_panels(plot, len(sources), columns), sources.items(), strict=True)
        ):
            axes.barh(range(len(words)), list(words.values()), color=COLOURS[place % len(COLOURS)])
            axes.set_yticks(range(len(words)), list(map(_label, words)))
            axes.set_title(_label(name), size="medium")
            axes.invert_yaxis()
        return plot.url()


def _panels(plot: Plot, count: int, columns: int) -> list[Axes]:
    plot.axes.remove()
    return [plot.figure.add_subplot(math.ceil(count / columns), columns, place + 1) for place in range(count)]


def _label(text: str) -> str:
    """Users' text, short enough to leave room for the plot, and without the characters that SVG forbids."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"
