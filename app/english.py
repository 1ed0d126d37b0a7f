"""How far the English can be trusted, in the words that every page and export uses."""

LABELS = {
    "verified": "Verified",
    "machine": "Machine translation",
    "gist": "Rough gist",
    "draft": "Draft translation",
    "typed": "Typed, not verified",
}


def english_label(status: str | None, is_stale: bool = False) -> str:
    return LABELS.get(status or "", "") + ", out of date" * is_stale
