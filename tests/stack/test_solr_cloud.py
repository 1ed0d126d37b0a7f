import socket

import httpx2

from app.launch.supervisor import answers
from app.stack.server import free_port
from app.stack.solr import solr_environment
from archive import programs
from archive.items import delete_item
from archive.search.indexer import queue_differences
from archive.search.results import Search, search
from archive.settings import Settings
from benchmarks.server import eventually
from tests.builders import add_item, add_sentences, add_user, index_all
from workers.children import Child


def port_with_room_for_zookeeper():
    port = free_port()
    try:
        socket.create_server(("127.0.0.1", port + 1000)).close()
    except (OSError, OverflowError):
        return None
    return port


def test_a_collection_of_two_shards_is_created_and_searched_as_one(open_archive, tmp_path):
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
        index_all(archive)
        delete_item(archive, ana, ids.pop())
        index_all(archive)

        shards = httpx2.get(f"{root}/media/select?q=*:*&shards.info=true").json()["shards.info"]
        assert [shard["numFound"] > 0 for shard in shards.values()] == [True, True]
        with archive.database.read() as db:
            asked = [Search('"red river" -n5', {}, 10, offset, 5) for offset in (0, 10)]
            pages = [search(archive, db, ana, each) for each in asked]
        assert sorted(hit.item.id for page in pages for hit in page.hits) == sorted(ids[6:])
        assert dict(pages[0].facets["source"]) == {"s0": 9, "s1": 9}
        assert queue_differences(archive) == 0
