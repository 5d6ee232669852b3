"""DATE: a list of rewrites that bring a date to YYYY-MM-DD. Python and PostgreSQL run the same list."""

import re

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SHORT = "|".join(name[:3] for name in _MONTHS)
_ENDINGS = "|".join(
    sorted({name[3:] for name in _MONTHS if name[3:]} | {"t"}, key=lambda end: (-len(end), end))
)
_WEEKDAY = "(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[.,]* *)?"
_TIME = "(?:(?:t|,? +)(?:at )?[0-9]{1,2}:?[0-9]{2}.*|z|[+-][0-9]{2}:[0-9]{2})?"
_YEAR, _DAY, _MONTH, _GAP = "([0-9]{4})", "([0-9]{1,2})(?:st|nd|rd|th)?", "#([0-9]{2})", "[-/., ]+"
_OVER_TWELVE, _UP_TO_TWELVE = "(1[3-9]|[23][0-9])", "([0-9]{1,2})"

# Each is a pattern and its replacement. First a month's name becomes # and its number.
_BEFORE_MONTHS = [(f"#|({_SHORT})(?:{_ENDINGS})?(?![a-z])", r"#\1")]
_AFTER_MONTHS = [
    (f"^ *{_WEEKDAY}{_YEAR}{_GAP}#?([0-9]{{1,2}}){_GAP}{_DAY}{_TIME} *$", r"=\1-\2-\3"),
    (f"^ *{_YEAR}([0-9]{{2}})([0-9]{{2}}){_TIME} *$", r"=\1-\2-\3"),
    (f"^ *{_WEEKDAY}{_DAY}{_GAP}(?:of )?{_MONTH}{_GAP}{_YEAR}{_TIME} *$", r"=\3-\2-\1"),
    (f"^ *{_WEEKDAY}{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}{_TIME} *$", r"=\3-\1-\2"),
    # Where the year comes last, only a day above 12 tells the day from the month.
    (f"^ *{_OVER_TWELVE}{_GAP}{_UP_TO_TWELVE}{_GAP}{_YEAR}{_TIME} *$", r"=\3-\2-\1"),
    (f"^ *{_UP_TO_TWELVE}{_GAP}{_OVER_TWELVE}{_GAP}{_YEAR}{_TIME} *$", r"=\3-\1-\2"),
    ("-([0-9])(?![0-9])", r"-0\1"),
]
_LEAP_YEAR = "(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)"
_DAY_OF_ANY_YEAR = (
    "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
)
_EXISTS = f"(?:[0-9]{{4}}-(?:{_DAY_OF_ANY_YEAR})|{_LEAP_YEAR}-02-29)"
_VALID = f"^=((?!0000){_EXISTS})$"
# With a modifier, SQLite carries a day that does not exist over into the next month.
IS_ISO_ON_SQLITE = "date({0}, '+0 days') = {0} AND {0} >= '0001'"

_valid = re.compile(_VALID).match
_NUMBERED = {f"#{name[:3]}": f"#{number:02}" for number, name in enumerate(_MONTHS, 1)}


def date_of(text: str) -> str | None:
    if found := _valid(f"={text}"):
        return found[1]
    text = text.lower()
    for pattern, replacement in _BEFORE_MONTHS:
        text = re.sub(pattern, replacement, text)
    for name, number in _NUMBERED.items():
        text = text.replace(name, number)
    for pattern, replacement in _AFTER_MONTHS:
        text = re.sub(pattern, replacement, text)
    found = _valid(text)
    return found and found[1]


def postgresql_template() -> str:
    """`date_of` in SQL, with {0} for the text."""

    def literal(text: str) -> str:
        return "E'" + text.replace("\\", "\\\\").replace("{", "{{").replace("}", "}}") + "'"

    def rewritten(sql: str, rewrites: list[tuple[str, str]]) -> str:
        for pattern, replacement in rewrites:
            sql = f"regexp_replace({sql}, {literal(pattern)}, {literal(replacement)}, 'g')"
        return sql

    sql = rewritten('lower({0} COLLATE "C")', _BEFORE_MONTHS)
    for name, number in _NUMBERED.items():
        sql = f"replace({sql}, '{name}', '{number}')"
    valid = literal(_VALID)
    return (
        f"CASE WHEN {{0}} ~ {literal(f'^{_EXISTS}$')} AND {{0}} NOT LIKE '0000-__-__' THEN {{0}} ELSE"
        f" substring({rewritten(sql, _AFTER_MONTHS)}, {valid}) END"
    )
