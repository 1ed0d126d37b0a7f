import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.client.commands import AsJson, Glossary, Profile, glossary_text
from archive.errors import HaystackError

# A first file that is no larger than this is run twice, so that loading the models isn't timed.
WARM_UP_BYTES = 20 * 10**6


def evaluate(
    manifest: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    profile: Profile = "balanced",
    model: Annotated[str, typer.Option(help="[engine:]name or folder, as in the settings.")] = "",
    engine: Literal["openvino", "onnxruntime", "faster-whisper"] | None = None,
    glossary: Glossary = None,
    detect: Annotated[bool, typer.Option("--detect", help="Withhold the language.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score speech on your own references: a table of file, language, text, english and rttm."""
    from rich.progress import track

    from app.client.output import err, print_json
    from app.evaluation.references import read_references
    from app.evaluation.report import print_report, report_of
    from app.evaluation.trial import Result, process, scratch_server

    references = read_references(manifest)
    languages = {each.language for each in references if each.language}
    settings = {"speech_engine": engine} if engine else {}
    err.print("Starting. A model that is not here yet is fetched first.")
    with scratch_server(settings | _model_settings(model, languages, bool(engine))) as server:

        def run(file: Path, language: str | None) -> Result:
            how = {"profile": profile, "glossary": glossary_text(glossary)}
            try:
                return process(server, file, language="" if detect else language or "", **how)
            except HaystackError as error:
                raise HaystackError(f"{file}: {error}") from None

        smallest = min(references, key=lambda each: each.file.stat().st_size)
        if smallest.file.stat().st_size <= WARM_UP_BYTES:
            run(smallest.file, smallest.language)
        under_way = track(references, "Scoring", console=err, transient=True)
        report = report_of([(each, run(each.file, each.language)) for each in under_way])
    print_json(report) if as_json else print_report(report)
    served = [name for each in report["sets"] for name in each["models"]]
    if model and not all(name in model for name in served):
        raise HaystackError(f"{model} could not be had, so these scores are another model's.")
    raise typer.Exit(int(bool(report["failures"])))


def _model_settings(model: str, languages: set[str], has_engine: bool) -> dict[str, str]:
    """With a model or an engine of its own, it needs a decoder of its own."""
    settings = {"decoder_urls": ""} if model or has_engine else {}
    if model:
        settings["speech_models"] = json.dumps(dict.fromkeys(languages, model))
    if model and not model.startswith("vosk:"):
        settings["speech_model"] = model
    return settings
