"""Plots of an evaluation, a line for each label. They need matplotlib, which is an extra."""

from collections.abc import Mapping, Sequence

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faceodds_model.evaluation.open_set import OpenSet
from faceodds_model.evaluation.pairs import Tradeoff
from faceodds_model.evaluation.ranks import Ranks
from faceodds_model.evaluation.reliability import Bin

# A share of fewer searches than this is mostly noise.
_FEWEST_SEARCHES = 30


def det_plot(curves: Mapping[str, Tradeoff]) -> Figure:
    figure, axes = _blank("Errors on pairs (DET)", "False-match rate", "True pairs missed")
    for label, curve in curves.items():
        axes.plot(curve.false_match_rates, curve.miss_rates, label=label)
    axes.set_xscale("log")
    # Linear near zero, so that a measure that misses nothing can be drawn.
    axes.set_yscale("symlog", linthresh=1e-3, linscale=0.3)
    axes.set_ylim(0, 1)
    return _with_legend(figure)


def cmc_plot(curves: Mapping[str, Ranks]) -> Figure:
    figure, axes = _blank("Rank of the right person (CMC)", "Rank", "Share found by this rank")
    for label, ranks in curves.items():
        axes.plot(range(1, len(ranks.cumulative) + 1), ranks.cumulative, ".-", label=label)
    axes.set_ylim(min(axes.get_ylim()[0], 0.99), 1.001)
    return _with_legend(figure)


def reliability_plot(curves: Mapping[str, Sequence[Bin]], title: str = "Reliability") -> Figure:
    figure, axes = _blank(title, "Probability of the first candidate", "Share that were right")
    axes.plot((0, 1), (0, 1), ":", color="grey", label="exact")
    for label, bins in curves.items():
        shown = [one for one in bins if one.searches >= _FEWEST_SEARCHES]
        axes.plot([b.probability for b in shown], [b.observed for b in shown], "o-", label=label)
    return _with_legend(figure)


def promise_plot(curves: Mapping[str, OpenSet]) -> Figure:
    figure, axes = _blank("Strangers named", "max_false_match_rate", "Share of strangers named")
    axes.plot((1e-3, 1e-1), (1e-3, 1e-1), ":", color="grey", label="promised")
    for label, result in curves.items():
        points = [(p.promised, p.observed.value) for p in result.promises if p.observed]
        axes.plot([x for x, _ in points], [y for _, y in points], "o-", label=label)
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=1e-4, linscale=0.3)
    axes.set_ylim(0, 1)
    return _with_legend(figure)


def _blank(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.2, 4.2), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=across, ylabel=up)
    # Twenty colours, the strong ones first: there are more measures than matplotlib's usual ten.
    shades = colormaps["tab20"]
    axes.set_prop_cycle(color=[shades(at) for at in (*range(0, 20, 2), *range(1, 20, 2))])
    axes.grid(alpha=0.3)
    return figure, axes


def _with_legend(figure: Figure) -> Figure:
    figure.legend(loc="outside right center", fontsize="small", frameon=False)
    return figure
