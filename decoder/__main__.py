"""`python -m decoder`: how Haystack's own commands start the decoder in a process of its own."""

import argparse
import json
import os
import socket
import sys
from pathlib import Path

from pydantic import ValidationError
from pydantic_settings import SettingsError

from decoder.catalog import missing_models, speech_model_in_use
from decoder.errors import DecoderError
from decoder.fetch import copy_models, fetch_models
from decoder.settings import DecoderSettings


def main() -> None:
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)
    fetch = commands.add_parser("fetch")
    for flag in ("--retry", "--accurate"):
        fetch.add_argument(flag, action="store_true")
    commands.add_parser("serve").add_argument("listener", type=int, help="an inherited socket")
    commands.add_parser("copy").add_argument("caches", type=Path, nargs=2, help="from, and to")
    commands.add_parser("list")
    arguments, settings = parser.parse_args(), DecoderSettings()
    match arguments.command:
        case "fetch":
            fetch_models(settings, arguments.retry, arguments.accurate)
        case "copy":
            copy_models(settings, *arguments.caches)
        case "list":
            model = speech_model_in_use(settings)
            print(
                json.dumps([model and f"{model.name}, on {model.engine}", missing_models(settings)])
            )
        case "serve":
            online = dict(os.environ)
            # numpy's products here are tiny, and its idle threads would spin on Whisper's cores.
            os.environ["OPENBLAS_NUM_THREADS"] = "1"
            os.environ["HF_HUB_OFFLINE"] = "1"
            from decoder.service import run_service

            run_service(settings, socket.socket(fileno=arguments.listener), online)


if __name__ == "__main__":
    try:
        main()
    except (DecoderError, SettingsError, ValidationError) as error:
        sys.exit(str(error))
