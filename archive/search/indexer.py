"""Brings the index in line with the database."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session, selectinload

from archive.database import take_turn
from archive.items import segments_of
from archive.languages import language_name
from archive.search import analysis
from archive.search.analysis import terms
from archive.search.index import Document
from archive.search.term_map import map_terms
from archive.store import Archive
from archive.tables import Item, OutboxEntry, TermMap

BATCH_ENTRIES = 64


def index_pending(archive: Archive) -> bool:
    """Apply one batch from the outbox, and say whether there was any.

    Entries go only after the index has committed, so a crash in between repeats the work.
    """
    with _sole_indexer(archive):
        return _index_batch(archive)


@contextmanager
def _sole_indexer(archive: Archive) -> Iterator[None]:
    """Two at once could write an item's older state last. Embedded, the data lock does this."""
    with ExitStack() as held:
        if archive.settings.is_full_stack:
            take_turn(held.enter_context(archive.database.write()), "index")
        yield


def _index_batch(archive: Archive) -> bool:
    with archive.database.read() as db:
        oldest = select(OutboxEntry.item_id).order_by(OutboxEntry.is_change.desc(), OutboxEntry.id)
        ids = set(db.scalars(oldest.limit(BATCH_ENTRIES)))
        if not ids:
            return False
        entries = db.scalars(select(OutboxEntry.id).where(OutboxEntry.item_id.in_(ids))).all()
        query = select(Item).options(selectinload(Item.arrivals), selectinload(Item.readers))
        built = [_build(db, item) for item in db.scalars(query.where(Item.id.in_(ids))).all()]
    with archive.database.write() as db:
        db.execute(delete(TermMap).where(TermMap.item_id.in_(ids)))
        db.add_all(TermMap(item_id=document.id, terms=placed) for document, placed in built)
    documents = [document for document, _ in built]
    archive.index.update(documents, sorted(ids - {document.id for document in documents}))
    with archive.database.write() as db:
        db.execute(delete(OutboxEntry).where(OutboxEntry.id.in_(entries)))
    return True


def outbox_length(db: Session) -> int:
    return db.scalars(select(func.count()).select_from(OutboxEntry)).one()


def queue_differences(archive: Archive, everything: bool = False) -> int:
    """Queue each item that the index has wrongly, or lacks, or should not have. Return how many."""
    indexed = archive.index.stamps()
    with archive.database.read() as db:
        rows = db.execute(select(Item.id, Item.revision))
        wanted = {item_id: _stamp(revision) for item_id, revision in rows}
    ids = [i for i in wanted | indexed if everything or wanted.get(i) != indexed.get(i)]
    if ids:
        with archive.database.write() as db:
            db.execute(insert(OutboxEntry), [{"item_id": i, "is_change": False} for i in ids])
    return len(ids)


def _stamp(revision: int) -> str:
    return f"{analysis.VERSION}.{revision}"


def described_texts(item: Item) -> dict[str, Sequence[str]]:
    """The searchable texts that have no place in time."""
    names = [name for arrival in item.arrivals for name in (arrival.title, arrival.filename)]
    return {
        "title": list(dict.fromkeys([item.title, *names])),
        "source": item.sources,
        "keywords": item.keywords,
        "language": [language_name(code) for code in item.languages],
    }


def _build(db: Session, item: Item) -> tuple[Document, bytes]:
    spoken, placed = map_terms(db.scalars(segments_of(item.id)).all())
    texts = {field: _analysed(values) for field, values in described_texts(item).items()}
    document = Document(
        id=item.id,
        stamp=_stamp(item.revision),
        ingested_ms=round(item.ingested_at * 1000),
        readers=[reader.reader for reader in item.readers],
        texts=texts | {field: [found] for field, found in spoken.items() if found},
        facets={"kind": [item.kind], "language": item.languages, "source": item.sources},
    )
    return document, placed


def _analysed(values: Iterable[str]) -> list[list[str]]:
    return [found for value in values if (found := terms(value))]
