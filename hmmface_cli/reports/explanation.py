"""The picture of `hmmface explain`: the states, the winner's gain and the candidates."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_writable, replacing
from hmmface_cli.gallery.explanation import Explanation, Gain
from hmmface_cli.gallery.matches import Match
from hmmface_cli.recognizers.recognizer import Alignment
from hmmface_cli.reports.matches import SCORE, SYNTHETIC_MODEL, decision
from hmmface_cli.reports.render.plots import COLOURS, short, styled, wrapped

MOST_CANDIDATES = 20
MOST_TINTS = 64
FULL_TINT = 0.98
"""A quantile of the gains, so that one outlier does not wash out the rest."""
THINNEST_NUMBERED = 0.028
"""As a share of the height. The numbers of thinner bands would overlap."""
_LINE = "#ffd500"
_MARK = "hmmface explain"


def write_explanation(
    explanation: Explanation, file: str, path: Path, *, synthetic: bool, force: bool
) -> None:
    """Draw the explanation of `file`. Without `force`, only an earlier one is replaced."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf") or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: expected the name of a .png, .svg or .pdf file")
    check_writable(path)
    earlier = b"" if force or not path.exists() else path.read_bytes()
    if earlier and _MARK.encode() not in earlier:
        raise InputError(f"{path} exists and is no earlier explanation; --force replaces it")
    match, face, alignment, gain = explanation
    with styled():
        figure = Figure((11, 4.6), layout="constrained")
        states, gains, candidates = figure.subplots(1, 3)
        figure.suptitle(wrapped(f"{short(file)}: {decision(match)}", 110), size=12)
        _states(states, face, alignment)
        _gain(gains, gain, match)
        _candidates(candidates, match)
        if synthetic:
            figure.supxlabel(SYNTHETIC_MODEL, fontsize=8, color="#555555")
        with replacing(path) as picture:
            figure.savefig(picture, format=kind, dpi=130, metadata={"Title": _MARK})


def _show(axes: Axes, image: Image, title: str, caption: str) -> None:
    rows, columns = image.shape
    axes.imshow(image, cmap="gray", extent=(0, columns, rows, 0), interpolation="bicubic")
    axes.set(xticks=[], yticks=[], frame_on=False, autoscale_on=False, title=wrapped(title, 42))
    axes.set_xlabel(wrapped(caption, 58), fontsize=8)


def _states(axes: Axes, face: Floats, alignment: Alignment | None) -> None:
    if alignment is None:
        _show(axes, face, "As the method sees it", "This method has no states to align.")
        return
    boxes, bands, states, _ = alignment[:4]
    caption = "Each window is drawn at its centre, on the image as the method sees it."
    _show(axes, face, "States on the Viterbi path", caption)
    x = _edges(boxes[0, :, ::2].mean(axis=1), face.shape[1])
    y = _edges(boxes[:, 0, 1::2].mean(axis=1), face.shape[0])
    regions = bands[:, None] * (states.max() + 1) + states
    few = len(np.unique(regions)) <= MOST_TINTS
    if few:
        tints = (regions if states.shape[1] == 1 else states) % 10
        axes.pcolormesh(x, y, tints, cmap="tab10", vmin=0, vmax=9, alpha=0.22, rasterized=True)
    down, across = (np.argwhere(np.diff(regions, axis=axis)) for axis in (0, 1))
    borders = [[(x[left], y[top + 1]), (x[left + 1], y[top + 1])] for top, left in down]
    borders += [[(x[left + 1], y[top]), (x[left + 1], y[top + 1])] for top, left in across]
    axes.add_collection(LineCollection(borders, colors=_LINE, linewidths=1 if few else 0.6))
    if states.shape[1] == 1:
        firsts = np.append(0, down[:, 0] + 1)
        tops, bottoms = y[firsts], y[np.append(firsts[1:], -1)]
        roomy = bottoms - tops >= THINNEST_NUMBERED * face.shape[0]
        numbers = [str(band + 1) for band in bands[firsts][roomy]]
        axes.set_yticks((tops + bottoms)[roomy] / 2, numbers, fontsize=8)


def _edges(centres: Floats, side: int) -> Floats:
    return np.concatenate([[0], (centres[1:] + centres[:-1]) / 2, [side]])


def _gain(axes: Axes, gain: Gain, match: Match) -> None:
    winner, *others = (short(candidate.person) for candidate in match.candidates[:2])
    title = f"Where {winner} gained on {others[0]}" if others else f"Where {winner} scored"
    caption = (
        "What is lost when a patch is replaced by its mean. The patches do not add up to the whole."
        if gain.by_covering
        else "Each window's part in the score, shared among its pixels."
    )
    _show(axes, gain.image, title, f"Blue speaks for the winner, and red against. {caption}")
    sizes = np.abs(gain.by_pixel)
    strength = (sizes / (np.quantile(sizes, FULL_TINT) or sizes.max() or 1)).clip(max=1)
    tint = np.where(gain.by_pixel[..., None] > 0, (0.0, 0.4, 1.0), (1.0, 0.15, 0.0))
    extent = (0, strength.shape[1], strength.shape[0], 0)
    axes.imshow(np.dstack([tint, 0.7 * strength]), extent=extent, interpolation="nearest")


def _candidates(axes: Axes, match: Match) -> None:
    people, scores = zip(*match.candidates[:MOST_CANDIDATES], strict=True)
    places = range(len(people))
    axes.scatter(scores, places, color=[COLOURS[0], *["#777777"] * (len(people) - 1)], zorder=3)
    for place, score in enumerate(scores):
        axes.annotate(
            f"{score:{SCORE}}", (score, place), (0, 6), textcoords="offset points", ha="center"
        )
    if match.threshold is not None:
        label = f"Threshold {match.threshold:{SCORE}}"
        axes.axvline(match.threshold, color=COLOURS[1], ls="--", linewidth=1, label=label)
        axes.legend(loc="lower right", fontsize=8, frameon=True, framealpha=1)
    axes.set_yticks(places, [wrapped(short(person), 22) for person in people])
    axes.set(title="Candidates", xlabel="Score", ylim=(len(people), -0.7), xmargin=0.15)
    axes.locator_params("x", nbins=5)
    axes.grid(axis="y")
