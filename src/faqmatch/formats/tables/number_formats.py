"""A number or a date as a spreadsheet shows it under a format code, such as `"CHF" #,##0.00` or `dd.mm.yyyy`.

A workbook does not say which language it is viewed in, so separators and the names of months are English.
"""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?[0-9]+(?:\.[0-9]+)?)\]")
# These formats follow the settings of whoever opens the file, so such dates are written as in ISO 8601.
_LOCAL_DATE = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(?:F[48]00|x-sys)", re.IGNORECASE)
_PADDING = {"0": "0", "?": "", "#": ""}
_DATE_PARTS = {"yy": "%y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}


def shown(value: object, code: str) -> str:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, sections).strip()
        case datetime.datetime() if _LOCAL_DATE.match(code) or not code:
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.datetime():
            return _date(value, sections[0])
        case datetime.time():
            return _date(datetime.datetime.combine(datetime.date.min, value), sections[0])
        case datetime.timedelta():
            return _date(datetime.datetime.min + abs(value), sections[0], abs(value).total_seconds())
        case _:
            return str(value)


def _literal(token: str) -> str:
    """The text that a token shows as it is. "[$€-407]" is a currency, "[Red]" a colour and "_)" a gap."""
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return token.strip('"') if token[0] == '"' else {"\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], str]:
    """The section for this value and its sign. By default they are for positive numbers, negative ones and zero."""
    sign = "-" if value < 0 else ""
    conditions = [_CONDITION.search("".join(section)) for section in sections]
    if any(conditions):
        for section, test in zip(sections, conditions, strict=True):
            if not test or "=><"[(value > float(test[2])) - (value < float(test[2]))] in test[1]:
                return section, sign
    if value < 0 and len(sections) > 1:
        return sections[1], ""
    return sections[2 if value == 0 and len(sections) > 2 else 0], sign


def _number(value: float, sections: list[list[str]]) -> str:
    tokens, sign = _section(value, sections)
    general = str(abs(value)) if isinstance(value, int) else f"{abs(value):.15g}"
    slots = [at for at, token in enumerate(tokens) if token in _PADDING]
    parts = [general if token.lower() in ("general", "@") else _literal(token) for token in tokens]
    if not slots or abs(value) > 1e30:
        return sign + ("".join(parts) if tokens and not slots else general)
    if "?/" in "".join(tokens):
        whole, rest = divmod(Fraction(abs(value)).limit_denominator(10 ** max(1, tokens.count("?") // 2) - 1), 1)
        return sign + f"{whole or ''} {rest or ''}".strip() or "0"
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = [at for at in slots if at < point], [at for at in slots if at > point]
    if any(re.fullmatch("[eE][+-]0+", token) for token in tokens):
        return f"{value:.{len(after)}E}"
    commas = [at for at, token in enumerate(tokens) if token == "," and at > slots[0] and tokens[at - 1] in "0#?,"]
    number = Decimal(general).scaleb(2 * tokens.count("%") - 3 * sum(at > slots[-1] for at in commas))
    number = number.quantize(Decimal(1).scaleb(-len(after)), ROUND_HALF_UP, Context(prec=900))
    whole_digits, _, decimals = f"{number:f}".partition(".")
    # Every place from the first "0" on is filled, so that "0# ## ##" keeps the zero of a phone number.
    digits = whole_digits.lstrip("0").zfill(len("".join(tokens[at] for at in before).lstrip("#?")))
    if any(at < slots[-1] for at in commas):
        digits, before, unused = re.sub(r"\B(?=(?:\d{3})+$)", ",", digits), before[:1], before[1:]
        commas += unused
    for at in commas:
        parts[at] = ""
    # Digits fill their places from the right, and the first place takes all that are left.
    for at in reversed(before[1:]):
        digits, parts[at] = digits[:-1], digits[-1:]
    first = before[0] if before else point
    parts[first] = digits if before else digits + "."
    for at, digit in zip(after, decimals.rstrip("0").ljust(len(after), "_"), strict=True):
        parts[at] = _PADDING[tokens[at]] if digit == "_" else digit
    return (sign if number else "") + re.sub(" +", " ", "".join(parts))


def _date(value: datetime.datetime, tokens: list[str], seconds: float = 0) -> str:
    codes = [token.lower() for token in tokens]
    letters = [(at, code.strip("[]")[0]) for at, code in enumerate(codes) if re.fullmatch(r"\[?[ymdhs]+\]?", code)]
    hour = (value.hour - 1) % 12 + 1 if "am/pm" in codes else value.hour
    numbers = {"y": value.year, "m": value.month, "d": value.day, "h": hour, "s": value.second}
    parts = [
        value.strftime(_DATE_PARTS[code]) if code in _DATE_PARTS else _literal(token)
        for code, token in zip(codes, tokens, strict=True)
    ]
    for position, (at, letter) in enumerate(letters):
        # An "m" means minutes after hours or before seconds, and the month elsewhere.
        is_minutes = letter == "m" and (
            (position > 0 and letters[position - 1][1] == "h") or [x for _, x in letters[position + 1 :]][:1] == ["s"]
        )
        if codes[at].startswith("["):  # This is a duration, such as "[h]:mm".
            parts[at] = f"{int(seconds // {'h': 3600, 'm': 60}.get(letter, 1)):0{len(codes[at]) - 2}}"
        elif codes[at] not in _DATE_PARTS:
            parts[at] = f"{value.minute if is_minutes else numbers[letter]:0{min(len(codes[at]), 2)}}"
    return "".join(parts).strip()
