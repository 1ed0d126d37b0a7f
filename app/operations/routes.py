from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from app.context import ADMINISTRATORS, ServicesDep, ViewerDep
from app.operations.health import check_services
from app.operations.metrics import ArchiveMetrics
from app.rendering import render
from archive.reprocessing import count_waiting, models_used
from archive.search.indexer import outbox_length
from archive.workload import latest_failures, stage_loads
from workers.stages import QUEUE_OF

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
def health(services: ServicesDep) -> dict[str, str]:
    """Uploads need only the database: jobs and the index catch up when their services are back."""
    with services.archive.database.read() as db:
        db.execute(select(1))
    return {"status": "ok"}


@router.get("/metrics", dependencies=ADMINISTRATORS, response_class=Response)
def metrics(services: ServicesDep) -> Response:
    """For Prometheus."""
    body = generate_latest(ArchiveMetrics(services.archive))
    return Response(body, media_type=CONTENT_TYPE_LATEST)


@router.get("/operations", dependencies=ADMINISTRATORS, include_in_schema=False)
def operations_page(request: Request, services: ServicesDep, viewer: ViewerDep) -> Response:
    findings = check_services(services.archive)
    with services.archive.database.read() as db:
        return render(
            request,
            "operations.html",
            findings=findings,
            loads=stage_loads(db, QUEUE_OF),
            unindexed=outbox_length(db),
            models=models_used(db),
            waiting=count_waiting(db),
            failures=latest_failures(db, viewer),
        )
