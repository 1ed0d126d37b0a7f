"""`python -m decoder`: how Haystack's own commands start the decoder in a process of its own."""

import argparse
import os
import socket
import sys

from decoder.errors import DecoderError
from decoder.fetch import fetch_models
from decoder.settings import DecoderSettings


def main() -> None:
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("fetch").add_argument("--retry", action="store_true")
    commands.add_parser("serve").add_argument("listener", type=int, help="an inherited socket")
    arguments = parser.parse_args()
    if arguments.command == "fetch":
        fetch_models(DecoderSettings(), arguments.retry)
        return
    # numpy's products here are tiny, and its idle threads would spin on the network's cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["HF_HUB_OFFLINE"] = "1"
    from decoder.service import run_service

    run_service(DecoderSettings(), socket.socket(fileno=arguments.listener))


if __name__ == "__main__":
    try:
        main()
    except DecoderError as error:
        sys.exit(str(error))
