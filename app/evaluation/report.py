"""Adds the scores up, for each set and language."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.table import Table
from sacrebleu import corpus_chrf

from app.evaluation.references import Reference
from app.evaluation.trial import Result
from app.evaluation.turns import TurnErrors, turn_errors
from app.evaluation.words import BY_CHARACTER, WordErrors, word_errors

Scored = Sequence[tuple[Reference, Result]]


def report_of(scored: Scored) -> dict[str, Any]:
    groups, stage_s, sound_s = defaultdict(list), Counter[str](), Counter[str]()
    for reference, result in scored:
        language = reference.language or result.item["language"] or ""
        groups[reference.group, language].append((reference, result))
        for name, stage in result.stages.items():
            stage_s[name] += stage["seconds"] or 0
            sound_s[name] += result.item["duration"] or 0
    return {
        "sets": [{"set": k[0], "language": k[1]} | _scores(own, k[1]) for k, own in groups.items()],
        "real_time_factor": {name: stage_s[name] / sound_s[name] for name in +sound_s},
        "failures": [
            {"file": str(reference.file), "stage": name, "error": stage["error"]}
            for reference, result in scored
            for name, stage in result.stages.items()
            if stage["status"] == "failed"
        ],
    }


def _scores(scored: Scored, language: str) -> dict[str, Any]:
    """A file whose stage failed counts too, with all its words missing."""
    words = [word_errors(r.text, found.text, language) for r, found in scored if r.text]
    turns = [turn_errors(r.turns, found.turns) for r, found in scored if r.turns]
    english = [(found.english, r.english) for r, found in scored if r.english]
    models = (found.stages.get("transcribe", {}).get("model") for _, found in scored)
    scores: dict[str, Any] = {
        "files": len(scored),
        "seconds": round(sum(found.item["duration"] or 0 for _, found in scored), 1),
        "models": list(dict.fromkeys(filter(None, models))),
    }
    if words:
        errors = sum(words, WordErrors())
        scores |= {"cer" if language in BY_CHARACTER else "wer": errors.percent} | asdict(errors)
    if english:
        scores["chrf"] = corpus_chrf([a for a, _ in english], [[b for _, b in english]]).score
    if turns:
        scores["der"] = sum(turns, TurnErrors()).percent
    return scores


def print_report(report: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False)
    formats = {"set": "", "language": "", "files": ",", "wer": ".1f", "cer": ".1f"}
    formats |= {
        "substitutions": ",",
        "deletions": ",",
        "insertions": ",",
        "chrf": ".1f",
        "der": ".1f",
    }
    headings = ("Set", "Lang", "Files", "WER %", "CER %", "Sub", "Del", "Ins", "chrF", "DER %")
    table = Table(*headings, box=None)
    for each in report["sets"]:
        table.add_row(*(format(each[n], how) if n in each else "" for n, how in formats.items()))
    console.print(table)
    models = dict.fromkeys(name for each in report["sets"] for name in each["models"])
    factors = (f"{name} {factor:.3f}" for name, factor in report["real_time_factor"].items())
    console.print(f"\nSpeech by: {', '.join(models) or 'no model'}")
    console.print(f"Real-time factor: {', '.join(factors)}")
    for each in report["failures"]:
        console.print(f"{each['file']}: {each['stage']} failed. {each['error']}", style="red")
