"""Templates, and the ways in which they write values."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ByteSize

from app.english import english_label
from archive.clock_text import clock_text
from archive.item_status import item_status
from archive.languages import FIRST_CLASS, NAMES, RIGHT_TO_LEFT, language_name

STAGE_LABELS = {
    "screen": "Screen text",
    "assemble": "One file",
    "align": "Captions",
    "extract": "Read text",
    "refresh": "Corrections",
    "lexicon": "Known names",
}
FIELD_LABELS = {
    "person": "People",
    "place": "Places",
    "organisation": "Organisations",
    "topic": "Topics",
    "gender": "Voice (estimated)",
}


def marked_parts(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is highlighted."""
    position = 0
    for start, end in spans:
        yield text[position:start], False
        yield text[start:end], True
        position = end
    yield text[position:], False


def with_query(request: Request, **changes: str | int | None) -> str:
    """This page's address with some parameters changed, or dropped where None."""
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
    added = [pair for pair in changes.items() if pair[1] is not None]
    return f"{request.url.path}?{urlencode([*kept, *added])}"


def moment_text(at: float | datetime) -> str:
    when = at if isinstance(at, datetime) else datetime.fromtimestamp(at, UTC)
    return when.strftime("%Y-%m-%d %H:%M UTC")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


_templates = Environment(
    loader=PackageLoader("frontend"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "clock": clock_text,
    "language": language_name,
    "direction": lambda code: "rtl" if code in RIGHT_TO_LEFT else "ltr",
    "english_label": english_label,
    "status": item_status,
    "size": lambda size: ByteSize(size).human_readable(decimal=True, separator=" "),
    "moment": moment_text,
    "time_of_day": lambda at: datetime.fromtimestamp(at, UTC).strftime("%H:%M:%S"),
    "number": "{:,}".format,
    "counted": counted,
    "marked": marked_parts,
    "stage": lambda name: STAGE_LABELS.get(name, name.replace("_", " ").capitalize()),
    "field": lambda name: FIELD_LABELS.get(name, name.capitalize()),
}
_templates.globals |= {
    "with_query": with_query,
    "first_class_languages": FIRST_CLASS,
    "other_languages": sorted(NAMES.keys() - FIRST_CLASS, key=NAMES.__getitem__),
}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    viewer = getattr(request.state, "viewer", None)
    page = _templates.get_template(template).render(request=request, viewer=viewer, **values)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
