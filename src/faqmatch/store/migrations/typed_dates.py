"""The reader of dates as it was in 0.3.0. This is part of migration 0003, and must not follow later changes."""

import re
import unicodedata
from datetime import datetime

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_CLOCK = re.compile(
    r"(?:t|\b)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?|uhr|h)? ?(?:z|utc|gmt)? ?(?P<offset>[+-]\d\d:?\d\d)?$"
)
_MONTHS = (
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_FILLERS = re.compile(
    r"st|nd|rd|th|er|of|the|de|at|um|[年月日]|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
)


def _iso(text: str) -> str:
    if not _ISO.fullmatch(text):
        raise ValueError("must be a date such as 2030-12-31, or a time such as 2030-12-31T18:00:00Z")
    datetime.fromisoformat(text)
    return text.replace(" ", "T")


def typed_date(text: str) -> str:
    """Turn a date such as "30.11.2030" or "Nov 30, 2030 6pm" into ISO 8601. A ValueError says what is wrong with it."""
    # Programs that have no type for a day write it with this time.
    text = re.sub(r" 0?0:00(:00)?$", "", text.strip())
    if _ISO.fullmatch(text):
        return _iso(text)
    letters = unicodedata.normalize("NFKD", text[:100].casefold())
    text = " ".join("".join(char for char in letters if not unicodedata.combining(char)).split())
    if not (clock := _CLOCK.search(text)):
        return _day(text).date().isoformat()
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "p") if clock["half"] else int(clock["hour"])
    time = _day(text[: clock.start()]).replace(
        hour=hour, minute=int(clock["minute"] or 0), second=int(clock["second"] or 0)
    )
    return _iso(time.isoformat() + (clock["offset"] or "Z"))


def _day(text: str) -> datetime:
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    months = [_month(word) for word in re.findall(r"[^\W\d]+", text) if not _FILLERS.fullmatch(word)]
    if len(months) > 1 or len(months) + len(numbers) != 3 or not all(months):
        raise ValueError("it needs a day, a month and a year, and at most a time besides")
    if len(numbers[0]) == 4:
        year, month, day = numbers[:1] + months + numbers[1:]
    elif months:
        month, (day, year) = months[0], numbers
    else:
        day, month, year = numbers
        # Wherever dates are written with dots, the day comes first.
        if "." not in text and int(day) != int(month) and max(int(day), int(month)) <= 12:
            raise ValueError("its day and its month could be either way round")
        if int(month) > 12:
            day, month = month, day
    if len(year) not in (2, 4) or len(day) > 2 or len(month) > 2:
        raise ValueError("it needs a day, a month and a year")
    return datetime(int(year) + 2000 * (len(year) == 2), int(month), int(day))


def _month(word: str) -> str:
    """The number of the one month whose name starts so, or else ""."""
    found = [str(number) for number, names in enumerate(_MONTHS, 1) if f" {word}" in f" {names}"]
    return found[0] if len(found) == 1 and len(word) > 2 else ""
