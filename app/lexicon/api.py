from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, UploadFile
from sqlalchemy import select

from app.context import API, Limit, Listing, Number, Offset, Services, ServicesDep, ViewerDep
from app.lexicon.schemas import Added, DumpOut, NewPair, OwnPairOut, PairOut, PairsOut
from app.uploads.api import only_file
from archive.access import Viewer
from archive.items import count
from archive.lexicon.keys import language_code
from archive.lexicon.lookup import Lookup, Rank, look_up
from archive.lexicon.own_pairs import Given, add_pairs, remove_pair, revisit_items
from archive.tables import LexiconDump, OwnPair
from workers.spreadsheets.pairs import read_pairs

router = APIRouter(prefix=f"{API}/lexicon", tags=["Lexicon"])


async def _lookup(
    q: Annotated[
        str, Query(description="A title. * stands for any text, and ? for one letter")
    ] = "",
    source: Annotated[str, Query(alias="from", description="Empty for any language")] = "",
    target: Annotated[str, Query(alias="to")] = "",
    rank: Rank = "score",
    splits: Annotated[bool, Query(description="Allow pairs that come only from splits")] = True,
    linked: Annotated[bool, Query(description="Add titles that one article links to")] = False,
) -> Lookup:
    return Lookup(q, language_code(source), language_code(target), rank, splits, linked)


LookupDep = Annotated[Lookup, Depends(_lookup)]


@router.get("")
def look_up_title(
    services: ServicesDep, asked: LookupDep, limit: Limit = 100, offset: Offset = 0
) -> PairsOut:
    """In either direction, whatever the letter case. `source` is the title that matched."""
    found, is_all = look_up(services.archive, asked, offset + limit)
    page = list(map(PairOut.of, found[offset : offset + limit]))
    return PairsOut(total=len(found), results=page, complete=is_all)


@router.get("/languages")
def list_dumps(services: ServicesDep) -> Listing[DumpOut]:
    """The dumps that `haystack lexicon import` has loaded."""
    with services.archive.database.read() as db:
        found = list(
            map(DumpOut.of, db.scalars(select(LexiconDump).order_by(LexiconDump.language)))
        )
    return Listing(total=len(found), results=found)


@router.get("/pairs")
def list_own_pairs(
    services: ServicesDep, limit: Limit = 100, offset: Offset = 0
) -> Listing[OwnPairOut]:
    """Those that analysts added, the newest first."""
    with services.archive.database.read() as db:
        query = select(OwnPair).order_by(OwnPair.id.desc())
        page = db.scalars(query.limit(limit).offset(offset))
        return Listing(total=count(db, query), results=list(map(OwnPairOut.of, page)))


@router.post("/pairs", status_code=201)
def add_own_pair(services: ServicesDep, viewer: ViewerDep, pair: NewPair) -> Added:
    """It outranks Wikipedia's, for the whole team."""
    given = Given.checked(pair.source, pair.source_language, pair.target, pair.target_language)
    return _add(services, viewer, [given])


@router.post("/pairs/import", status_code=201)
def import_own_pairs(
    services: ServicesDep,
    viewer: ViewerDep,
    file: list[UploadFile],
    source: Annotated[str, Form(alias="from", description="For a file with no header")] = "",
    target: Annotated[str, Form(alias="to")] = "",
) -> Added:
    """CSV, TSV or XLSX, headed by languages or by `source`, `target`, `from` and `to`."""
    return _add(services, viewer, read_pairs(only_file(file).file, source, target))


@router.delete("/pairs/{pair_id}", status_code=204)
def remove_own_pair(services: ServicesDep, viewer: ViewerDep, pair_id: Number) -> None:
    """For whoever added it, or an administrator."""
    with services.archive.database.write() as db:
        removed = remove_pair(db, viewer, pair_id)
    revisit_items(services.archive, [removed])


def _add(services: Services, viewer: Viewer, given: Sequence[Given]) -> Added:
    if added := add_pairs(services.archive, viewer.name, given):
        revisit_items(services.archive, given)
    return Added(added=added, known=len(given) - added)
