"""Hits over time, as bars with no period left out."""

from collections import Counter
from datetime import date, timedelta

MOST_MONTHS, MOST_YEARS = 36, 130


def bars(counts: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """By day, month or year: the finest that all the dates have and that fits."""
    if not counts:
        return []
    first, last = counts[0][0], counts[-1][0]
    years = range(max(int(first[:4]), int(last[:4]) - MOST_YEARS), int(last[:4]) + 1)
    width = min(len(when) for when, _ in counts)
    months = [f"{year:04}-{month:02}" for year in years for month in range(1, 13)]
    periods = [month for month in months if first[:7] <= month <= last[:7]]
    if width == len("2000") or len(periods) > MOST_MONTHS:
        periods = [f"{year:04}" for year in years]
    elif width == len("2000-01-01") and len(periods) <= 2:
        start, end = map(date.fromisoformat, (first, last))
        periods = [str(start + timedelta(days)) for days in range((end - start).days + 1)]
    totals = Counter[str]()
    for when, count in counts:
        totals[when[: len(periods[0])]] += count
    return [(period, totals[period]) for period in periods]
