"""When a stream is recorded, written like `Mon-Fri 06:00-09:00, 18:00-19:30; Sat 22:00-02:00`."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from archive.errors import BadInputError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_GROUPS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}
DAY_MINUTES = 24 * 60
_TO = r"\s*(?:[-–—]|\bto\b)\s*"
_TIME = r"(\d\d?)(?:[:.h]?(\d\d))?\s*([ap]m)?"
PART = re.compile(rf"[\s,]*(?:{_TIME}{_TO}{_TIME}|([a-z]+)(?:{_TO}([a-z]+))?:?)[\s,]*", re.ASCII)
EXAMPLE = "Write it like: Mon-Fri 06:00-09:00, 18:00-19:30; Sat 22:00-02:00"


def spans_of(schedule: str) -> list[tuple[int, int]]:
    """Each is a minute of the week, from Monday, and a length in minutes."""
    return [span for rule in re.split(r"[;\n]", schedule.lower()) for span in _rule(rule.strip())]


def is_due(schedule: str, timezone: str, at: float) -> bool:
    local = datetime.fromtimestamp(at, ZoneInfo(timezone))
    minute = local.weekday() * DAY_MINUTES + local.hour * 60 + local.minute
    spans = spans_of(schedule)
    return not spans or any(
        (minute - first) % (7 * DAY_MINUTES) < length for first, length in spans
    )


def known_timezone(text: str) -> str:
    wanted = text.strip().replace(" ", "_").casefold() or "utc"
    if found := next((name for name in available_timezones() if name.casefold() == wanted), None):
        return found
    raise BadInputError(f"There is no time zone '{text[:60]}'. Write one like Asia/Kabul.")


def _rule(rule: str) -> list[tuple[int, int]]:
    days, times, at = list[int](), list[tuple[int, int]](), 0
    while at < len(rule):
        if not (part := PART.match(rule, at)):
            raise BadInputError(f"The schedule can't be read from '{rule[at:][:30]}'. {EXAMPLE}")
        if part[7] and times and days:
            return _spans(days, times) + _rule(rule[at:])
        if part[7]:
            days += _days(part[7], part[8] or part[7])
        else:
            if part[6] and not part[3]:
                raise BadInputError(f"'{part[0].strip()}' needs am or pm on both of its times.")
            first, end = _minute(*part.group(1, 2, 3)), _minute(*part.group(4, 5, 6))
            times.append((first, (end - first) % DAY_MINUTES or DAY_MINUTES))
        at = part.end()
    return _spans(days, times) if rule else []


def _spans(days: list[int], times: list[tuple[int, int]]) -> list[tuple[int, int]]:
    times = times or [(0, DAY_MINUTES)]
    return [
        (day * DAY_MINUTES + first, length) for day in days or range(7) for first, length in times
    ]


def _days(first: str, last: str) -> list[int]:
    if first == last and first in DAY_GROUPS:
        return list(DAY_GROUPS[first])
    start, end = map(_day, (first, last))
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    fitting = [n for n, name in enumerate(DAYS) if f"{name}s".startswith(word)]
    if len(fitting) != 1:
        raise BadInputError(f"'{word[:30]}' in the schedule is not a day. {EXAMPLE}")
    return fitting[0]


def _minute(hours: str, minutes: str | None, half: str | None) -> int:
    total = (int(hours) % 12 + 12 * (half == "pm") if half else int(hours)) * 60 + int(minutes or 0)
    if total > DAY_MINUTES or int(minutes or 0) > 59 or (half and int(hours) > 12):
        raise BadInputError(f"{hours}:{minutes or '00'} in the schedule is not a time of day.")
    return total
