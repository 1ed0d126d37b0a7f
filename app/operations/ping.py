"""`haystack ping`: quick enough for a container's health check."""

from archive.errors import OutageError
from archive.settings import Settings


def ping_server(url: str) -> None:
    from app.launch.supervisor import answers

    if not answers(f"{url.rstrip('/')}/healthz"):
        raise OutageError(f"{url} is not answering.")


def ping_services(settings: Settings) -> None:
    from app.launch.parts import require_services
    from archive.store import Archive
    from workers.broker import Doorbell

    require_services(settings)
    archive = Archive(settings)
    archive.media.check_mounted()
    Doorbell(archive).check()
