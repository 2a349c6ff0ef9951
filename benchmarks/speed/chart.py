"""A chart of answer quality against time."""

from collections.abc import Container, Mapping
from html import escape
from math import ceil, floor, log10

_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 16, 440, 320
_LABEL_LEFT, _LINE = _LEFT + _WIDTH + 24, 18
_OURS, _THEIRS = "#0072b2", "#6b7580"


def scatter_chart(points: Mapping[str, tuple[float, float]], ours: Container[str], x_label: str, y_label: str) -> str:
    """The x axis is logarithmic. The names stand in a column on the right, each joined to its point by a line."""
    xs, ys = zip(*points.values(), strict=True)
    ticks = [step * 10.0**power for power in range(-2, 5) for step in (1, 2, 5)]
    left, right = max(tick for tick in ticks if tick < min(xs)), min(tick for tick in ticks if tick > max(xs))
    low, high = 10 * ceil(min(ys) / 10) - 10, 10 * floor(max(ys) / 10) + 10

    def x_of(value: float) -> int:
        return round(_LEFT + _WIDTH * log10(value / left) / log10(right / left))

    def y_of(value: float) -> int:
        return round(_TOP + _HEIGHT * (high - value) / (high - low))

    bottom = _TOP + _HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{_LABEL_LEFT + 220}" height="{bottom + 64}" '
        f'font-family="sans-serif" font-size="13"><title>{escape(y_label)}, against time</title>',
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(_LEFT + _WIDTH // 2, bottom + 44, x_label, "middle"),
        f'<g transform="translate(18 {_TOP + _HEIGHT // 2}) rotate(-90)">{_text(0, 0, y_label, "middle")}</g>',
    ]
    for tick in (tick for tick in ticks if left <= tick <= right):
        parts += [_line(x_of(tick), _TOP, x_of(tick), bottom), _text(x_of(tick), bottom + 18, f"{tick:g}", "middle")]
    for tick in range(low, high + 1, 10):
        parts += [_line(_LEFT, y_of(tick), _LEFT + _WIDTH, y_of(tick)), _text(_LEFT - 8, y_of(tick) + 4, tick, "end")]
    label_y = -_LINE
    for name, (x, y) in sorted(points.items(), key=lambda item: -item[1][1]):
        colour, label_y = _OURS if name in ours else _THEIRS, max(y_of(y), label_y + _LINE)
        parts += [
            _line(x_of(x), y_of(y), _LABEL_LEFT - 4, label_y, f'stroke="{colour}" stroke-dasharray="2 3"'),
            f'<circle cx="{x_of(x)}" cy="{y_of(y)}" r="5" fill="{colour}"/>',
            f'<g fill="{colour}">{_text(_LABEL_LEFT, label_y + 4, name, "start")}</g>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def _text(x: int, y: int, text: object, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(str(text))}</text>'


def _line(x1: int, y1: int, x2: int, y2: int, style: str = 'stroke="#e4e4e4"') -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {style}/>'
