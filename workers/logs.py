import logging


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("app", "archive", "workers"):
        logging.getLogger(package).setLevel(logging.INFO)
