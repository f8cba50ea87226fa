"""Draw a claim's chart, narrow enough for a phone."""

import numpy as np
from matplotlib.figure import Figure

from brigand.core.style import (
    COLOURS,
    banded,
    figure,
    legend,
    log_axis,
    look,
    short_numbers,
    styled,
)
from brigand.experiments.papers.claims import Chart

FEW = 12  # points: with more, errors are a band and not bars


@styled()
def draw(chart: Chart, labels: list[str]) -> Figure:
    """A label keeps the look of its place in `labels`, unless two here would share a colour."""
    places = list(map(labels.index, chart.lines))
    if len({place % len(COLOURS) for place in places}) < len(places):
        places = list(range(len(places)))
    x = np.asarray(chart.x, float)
    errors = "Bands" if x.size > FEW else "Bars"
    picture = figure(f"{chart.caption} {errors} are two standard errors.", height=2.7, width=4.2)
    panel = picture.subplots()
    keys: dict[str, object] = {}
    for number, (label, samples) in zip(places, chart.lines.items(), strict=True):
        y, error = samples[0], 2 * samples[1:].std(axis=0)
        if x.size > FEW:
            keys[label] = banded(panel, x, y, error, number)
        else:
            keys[label] = panel.errorbar(x, y, error, lw=1.3, ms=4, capsize=2, **look(number))
    for label, y in chart.guides.items():
        (keys[label],) = panel.plot(x, y, color="0.4", lw=0.9, ls="--")
    panel.set(xlabel=chart.x_name, ylabel=chart.y_name)
    short_numbers(panel.xaxis, panel.yaxis)
    log_axis(panel, *chart.log)
    if "y" not in chart.log:
        panel.set_ylim(bottom=0)
    elif x.size > FEW:
        panel.set_ylim(bottom=max(panel.get_ylim()[0], 0.5))
    legend(picture, keys)
    return picture
