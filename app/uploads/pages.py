from fastapi import APIRouter, Request, Response

from app.context import ServicesDep
from app.rendering import render
from archive.drafts import too_large

router = APIRouter(include_in_schema=False)


@router.get("/upload")
def upload_page(request: Request, services: ServicesDep) -> Response:
    settings = services.archive.settings
    return render(
        request,
        "upload.html",
        settings=settings,
        too_large=too_large(settings),
    )
