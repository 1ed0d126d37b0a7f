from fastapi import APIRouter, Request, Response

from app.batches.api import get_batch, list_batches
from app.context import PageNumber, ServicesDep, ViewerDep
from app.rendering import render

router = APIRouter(include_in_schema=False)
BATCHES_PER_PAGE, FILES_PER_PAGE = 20, 100


@router.get("/batches")
def batches_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, page: PageNumber = 1
) -> Response:
    found = list_batches(services, viewer, BATCHES_PER_PAGE, (page - 1) * BATCHES_PER_PAGE)
    return render(request, "batches.html", batches=found, page=page, per_page=BATCHES_PER_PAGE)


@router.get("/batches/{batch_id}")
def batch_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, batch_id: str, page: PageNumber = 1
) -> Response:
    offset = (page - 1) * FILES_PER_PAGE
    batch = get_batch(services, viewer, batch_id, FILES_PER_PAGE, offset, problems_first=True)
    return render(request, "batch.html", batch=batch, page=page, per_page=FILES_PER_PAGE)
