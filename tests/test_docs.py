import re
from pathlib import Path

from app.cli import cli
from app.web import FEATURES
from archive.search.query import QUERY_FIELDS
from archive.settings import Settings
from decoder.settings import DecoderSettings

DOCS = Path(__file__).parents[1] / "docs"


def absent_from(page, names):
    text = (DOCS / page).read_text()
    return [name for name in names if name not in text]


def test_the_settings_page_lists_exactly_the_settings():
    listed = re.findall(r"^\| `HAYSTACK_(\w+)`", (DOCS / "settings.md").read_text(), re.MULTILINE)
    real = Settings.model_fields | DecoderSettings.model_fields
    assert sorted(listed) == sorted(name.upper() for name in real)


def test_every_route_command_and_search_field_is_documented():
    routes = [route for each in FEATURES for route in each.router.routes if route.include_in_schema]
    lines = [f"{method} {route.path}" for route in routes for method in route.methods]
    assert absent_from("api.md", [re.sub(r"\{\w+_id\}", "{id}", line) for line in lines]) == []
    commands = [
        f"haystack {each.name or each.callback.__name__}" for each in cli.registered_commands
    ]
    assert absent_from("api.md", commands) == []
    assert absent_from("search.md", [f"`{field}:`" for field in QUERY_FIELDS]) == []
