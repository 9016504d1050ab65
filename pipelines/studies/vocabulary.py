"""Count the distinct words of each source's titles, and of any Flickr folder's captions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from pipelines.errors import DishlensError
from pipelines.store import raw
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from pipelines.studies.findings import Comparison, WriteUp, compare
from pipelines.studies.flickr import read_flickr
from pipelines.studies.plots import cut_off_plot, word_panels
from training.tokens import is_chinese, tokenize

CUT_OFFS = range(1, 21)
PAPER_CUT_OFF = 5
GROUPS = 5
SMALLEST_GROUP = 10
COMMONEST = 10

Texts = Sequence[Sequence[str]]  # The words of each photo's title, or of all its captions


def measure(workspace: Workspace, *folders: Path) -> dict[str, Any]:
    with raw.snapshot(workspace) as snapshot:
        titles = {each.name: _words([recipe.title or "" for recipe in each.recipes()]) for each in snapshot.sources}
    captions: dict[str, Texts] = {}
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        name = f"{folder.name} (captions)"
        while name in titles or name in captions:
            name += "′"
        captions[name] = _words(["\n".join(photo.captions) for photo in read_flickr(folder).photos])
    sources = {name: texts for name, texts in (titles | captions).items() if texts}
    if not sources:
        raise DishlensError(
            "The workspace has no titles. Add some with `dishlens import PATH` or `dishlens crawl URL`."
        )
    # New words grow rarer as a text grows, so only groups of one size can be compared.
    size = min((len(each) // GROUPS for each in sources.values() if len(each) >= GROUPS * SMALLEST_GROUP), default=0)
    return {
        "generated": GENERATED_SOURCE in sources,
        "group_size": size,
        "sources": {
            name: {
                "captions": name in captions,
                **_census(texts),
                "groups": _groups(texts, size, workspace.settings.seed),
            }
            for name, texts in sources.items()
        },
    }


def write_up(results: Mapping[str, Any]) -> WriteUp:
    sources, size = results["sources"], results["group_size"]
    groups = {name: each["groups"] for name, each in sources.items() if each["groups"]}
    ranked = sorted(groups, key=lambda name: mean(groups[name]))
    comparisons = [
        compare("Words per photo", {each: groups[each] for each in (ranked[0], name)}) for name in ranked[1:]
    ]
    finding = _ranking(comparisons, size) if comparisons else _largest_alone(sources)
    if not any(each["captions"] for each in sources.values()):
        finding += " All sources are recipe titles; add a Flickr folder to set them against captions."
    method = (
        "Each title stands for one photo, whether or not its photo is stored; a Flickr photo counts with all its "
        "captions. Chinese is counted in characters, which are not the same unit as words. A larger source has fewer "
        f"distinct words per photo for its size alone, so the tests compare {GROUPS} random groups of equal size from "
        f"each source, without a cut-off. A source with fewer than {GROUPS * SMALLEST_GROUP} photos is only plotted."
    )
    plots = {
        "Distinct words per photo, on a log scale, as rare words are dropped. Large sources start lower.": cut_off_plot(
            {name: [words / each["photos"] for words in each["words"]] for name, each in sources.items()}
        ),
        "The commonest words, by their uses per photo.": word_panels(
            {name: each["commonest"] for name, each in sources.items()}
        ),
    }
    header = ["", "Unit", "Photos", "Length", "Distinct", f"Seen {PAPER_CUT_OFF} times", "Per photo in equal groups"]
    return WriteUp(finding, method, plots, header, [_row(name, each) for name, each in sources.items()], comparisons)


def _words(texts: Sequence[str]) -> Texts:
    return [words for words in map(tokenize, texts) if words]


def _census(texts: Texts) -> dict[str, Any]:
    counts = Counter(chain.from_iterable(texts))
    chinese = sum(count for word, count in counts.items() if is_chinese(word))
    return {
        "unit": "characters" if chinese > counts.total() / 2 else "words",
        "photos": len(texts),
        "length": counts.total() / len(texts),
        "words": [sum(count >= cut_off for count in counts.values()) for cut_off in CUT_OFFS],
        "commonest": {word: count / len(texts) for word, count in counts.most_common(COMMONEST)},
    }


def _groups(texts: Texts, size: int, seed: int) -> list[float]:
    """The distinct words per photo in groups that share no photo, so that they are independent."""
    if not size or len(texts) < GROUPS * size:
        return []
    groups = np.random.default_rng(seed).permutation(len(texts))[: GROUPS * size].reshape(GROUPS, size)
    return [len({word for row in group for word in texts[row]}) / size for group in groups]


def _ranking(comparisons: Sequence[Comparison], size: int) -> str:
    widest = comparisons[-1]
    return (
        f"In groups of {size:,} photos, {widest.first} has the smallest vocabulary, with "
        f"{widest.tests['first']['mean']:.2f} distinct words per photo, and {widest.second} the largest, with "
        f"{widest.tests['second']['mean']:.2f}; the smallest is significantly below "
        f"{sum(each.direction > 0 for each in comparisons)} of the {len(comparisons)} others."
    )


def _largest_alone(sources: Mapping[str, Any]) -> str:
    name, source = max(sources.items(), key=lambda item: item[1]["photos"])
    return (
        f"{name} has {source['words'][0]:,} distinct {source['unit']} for {source['photos']:,} photos, of which "
        f"{source['words'][PAPER_CUT_OFF - 1]:,} are seen at least {PAPER_CUT_OFF} times. "
        f"A comparison needs two sources of {GROUPS * SMALLEST_GROUP} photos or more."
    )


def _row(name: str, source: Mapping[str, Any]) -> list[str]:
    counts = (f"{source['words'][cut_off - 1]:,}" for cut_off in (1, PAPER_CUT_OFF))
    per_photo = f"{mean(source['groups']):.2f}" if source["groups"] else "–"
    return [name, source["unit"], f"{source['photos']:,}", f"{source['length']:.1f}", *counts, per_photo]
