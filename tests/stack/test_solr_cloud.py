import socket

import httpx2

from app.launch.supervisor import answers
from app.stack.solr import solr_environment
from archive import programs
from archive.search import solr_core
from archive.search.indexer import queue_differences
from archive.settings import Settings
from archive.store import Archive
from archive.trash import purge
from benchmarks.server import eventually
from tests.builders import (
    add_item,
    add_sentences,
    add_user,
    add_vectors,
    find,
    index_all,
    probe_for,
)
from workers.children import Child, free_port


def port_with_room_for_zookeeper():
    port = free_port()
    try:
        socket.create_server(("127.0.0.1", port + 1000)).close()
    except (OSError, OverflowError):
        return None
    return port


def test_a_collection_of_two_shards_is_created_and_searched_as_one(
    open_archive, tmp_path, monkeypatch
):
    program, port = (
        programs.require(programs.SOLR, Settings()),
        eventually(port_with_room_for_zookeeper),
    )
    (tmp_path / "solr").mkdir()
    command = [program, "start", "--cloud", "--foreground", "--force", "--port", str(port)]
    root = f"http://127.0.0.1:{port}/solr"
    with Child(command, env=solr_environment(program, tmp_path / "solr")):
        eventually(lambda: answers(f"{root}/admin/collections?action=LIST"))
        archive = open_archive("full", solr_url=f"{root}/media", solr_shards=2)
        ana = add_user(archive)
        ids = [add_item(archive, ana, title=f"n{n}", source=f"s{n % 2}") for n in range(25)]
        for item_id in ids[5:]:
            add_sentences(archive, item_id, "we crossed the red", "river at dawn")
            add_vectors(archive, item_id, "river")
        index_all(archive)
        purge(archive, ana, ids.pop())
        index_all(archive)

        shards = httpx2.get(f"{root}/media/select?q=*:*&shards.info=true").json()["shards.info"]
        assert [shard["numFound"] > 0 for shard in shards.values()] == [True, True]
        pages = [find(archive, ana, '"red river" -n5', limit=10, offset=n) for n in (0, 10)]
        assert sorted(hit.item_id for page in pages for hit in page.hits) == sorted(ids[6:])
        assert dict(pages[0].facets["source"]) == {"s0": 9, "s1": 9}
        assert queue_differences(archive) == 0
        assert find(archive, ana, "rivr~ OR daw*").total == 19
        assert find(archive, ana, "rivr").suggestion == "river"
        by_meaning = find(
            archive, ana, "stream source:s1", mode="meaning", probe=probe_for("river")
        )
        assert by_meaning.total == 10

        monkeypatch.setattr(solr_core, "SCHEMA_NAME", "a later one")
        status = f"{root}/admin/cores?action=STATUS"
        started = {core["startTime"] for core in httpx2.get(status).json()["status"].values()}
        assert find(Archive(archive.settings), ana, "dawn").total == 19
        reloaded = {core["startTime"] for core in httpx2.get(status).json()["status"].values()}
        assert started.isdisjoint(reloaded), "another version's schema is replaced"
