"""DATE: the ways to write a day that have one reading."""

import datetime
import re

_MONTHS = "january february march april may june july august september october november december"
_YEAR, _MONTH, _DAY = "(?P<year>[0-9]{4})", r"(?P<month>[a-z]+)\.?", "(?P<day>[0-9]{1,2})"
_WEEKDAY, _TIME = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", "(?:[t ][0-9]{2}:?[0-9]{2}.*)?"
_FORMS = [
    f"{_YEAR}-(?P<month>[0-9]{{2}})-(?P<day>[0-9]{{2}})",
    f"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})",
    f"{_WEEKDAY}{_DAY} {_MONTH},? {_YEAR}",
    f"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    f"{_YEAR} {_MONTH} {_DAY}",
]


def date_of_text(text):
    for form in _FORMS:
        if found := re.fullmatch(form + _TIME, text.lower()):
            return date_of_parts(**found.groupdict())
    return None


def date_of_parts(year, month, day):
    for number, name in enumerate(_MONTHS.split(), 1):
        if month.lower() in (name, name[:3]):
            month = str(number)
    if not re.fullmatch("[0-9]{4} [0-9]{1,2} [0-9]{1,2}", f"{year} {month} {day}"):
        return None
    try:
        return datetime.date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None
