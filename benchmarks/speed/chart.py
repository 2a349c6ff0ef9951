"""The bar chart of docs/speed.md."""

from collections.abc import Mapping
from html import escape

_LABELS, _BARS, _ROW, _TOP = 210, 380, 26, 40


def bar_chart(title: str, values: Mapping[str, float], marked: str) -> str:
    width, height = _LABELS + _BARS + 60, _TOP + _ROW * len(values) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="13"><title>{escape(title)}</title>',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{_LABELS}" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, value) in enumerate(sorted(values.items(), key=lambda item: item[1])):
        top, length = _TOP + _ROW * row, round(_BARS * value / max(values.values()))
        colour = "#0072b2" if name == marked else "#b8c2cc"
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="18" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 14}">{value:.1f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
