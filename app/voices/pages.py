from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import selectinload

from app.context import Number, PageNumber, ServicesDep, ViewerDep
from app.rendering import render
from app.voices.api import described
from archive.items import count
from archive.tables import Speaker
from archive.voices import naming

router = APIRouter(include_in_schema=False)
APPEARANCES_PER_PAGE = 50


@router.get("/voices")
def voices_page(request: Request, services: ServicesDep, viewer: ViewerDep) -> Response:
    with services.archive.database.read() as db:
        voices = described(db, viewer, db.scalars(naming.visible_voices(viewer)).all())
        return render(request, "voices.html", voices=voices)


@router.get("/voices/{voice_id}")
def voice_page(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    voice_id: Number,
    page: PageNumber = 1,
) -> Response:
    with services.archive.database.read() as db:
        voice = naming.visible_voice(db, viewer, voice_id)
        query = naming.appearances_of(viewer, voice)
        shown = query.limit(APPEARANCES_PER_PAGE).offset((page - 1) * APPEARANCES_PER_PAGE)
        return render(
            request,
            "voice.html",
            voice=voice,
            others=[
                each for each in db.scalars(naming.visible_voices(viewer)) if each is not voice
            ],
            speakers=db.scalars(shown.options(selectinload(Speaker.item))).all(),
            total=count(db, query),
            page=page,
            per_page=APPEARANCES_PER_PAGE,
        )
