"""Line charts of shares against shares, as SVG with no script and no outside file."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

Points = Sequence[tuple[float, float]]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("none", "6 3")
_LEFT, _TOP, _SIDE = 56, 36, 320
_LEGEND_WIDTH = 260


def line_chart(series: Mapping[str, Points], *, title: str, x_label: str, y_label: str, diagonal: bool = False) -> str:
    """Both axes run from 0 to 1. A legend is drawn for more than one series."""
    width, height = _LEFT + _SIDE + (_LEGEND_WIDTH if len(series) > 1 else 20), _TOP + _SIDE + 48
    middle = _LEFT + _SIDE / 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<title>{escape(title)}</title><rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{middle}" y="20" text-anchor="middle" font-weight="bold">{escape(title)}</text>',
        f'<text x="{middle}" y="{height - 10}" text-anchor="middle">{escape(x_label)}</text>',
        f'<text transform="translate(16 {_TOP + _SIDE / 2}) rotate(-90)" text-anchor="middle">{escape(y_label)}</text>',
    ]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _place(tick, tick)
        parts += [_line([(tick, 0), (tick, 1)], "#e4e4e4", 1), _line([(0, tick), (1, tick)], "#e4e4e4", 1)]
        parts.append(f'<text x="{x}" y="{_TOP + _SIDE + 16}" text-anchor="middle">{tick:g}</text>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:g}</text>')
    if diagonal:
        parts.append(_line([(0, 0), (1, 1)], "#888", 1, "3 3"))
    styles = cycle((colour, dash) for dash in _DASHES for colour in _COLOURS)
    for number, (name, points) in enumerate(series.items()):
        colour, dash = next(styles)
        parts.append(_line(points, colour, 2, dash))
        if len(series) > 1:
            level = 0.97 - 0.06 * number
            x, y = _place(1.14, level)
            parts.append(_line([(1.04, level), (1.12, level)], colour, 2, dash))
            parts.append(f'<text x="{x}" y="{y + 4}">{escape(name)}</text>')
    return "\n".join([*parts, "</svg>"])


def _place(x: float, y: float) -> tuple[float, float]:
    return round(_LEFT + x * _SIDE, 1), round(_TOP + (1 - y) * _SIDE, 1)


def _line(points: Points, colour: str, width: int, dash: str = "none") -> str:
    path = " ".join(dict.fromkeys("{},{}".format(*_place(x, y)) for x, y in points))
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dash}"/>'
