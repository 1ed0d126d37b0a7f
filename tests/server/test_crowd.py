"""Twenty people search and play while a batch is being processed."""

import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks.server import eventually
from tests.builders import recording

PEOPLE, FILES = 20, 6


def test_twenty_users_meet_no_error_during_a_batch(server, signed_in_as, tmp_path):
    [start] = recording(tmp_path / "a.wav", 2, "en-elephant")
    item = server.finished(server.upload(tmp_path / "a.wav", language="en", title="Crowded"))
    # With a lexicon, a search reads from it too.
    pair = {"source": "crowded", "from": "en", "target": "拥挤", "to": "zh"}
    server.api.post("/lexicon/pairs", json=pair).raise_for_status()
    people, is_over = [signed_in_as("viewer") for _ in range(PEOPLE)], threading.Event()
    together, sound = threading.Barrier(PEOPLE, timeout=120), (tmp_path / "a.wav").read_bytes()

    def work(person):
        def get(url, **request):
            return person.get(url, **request).raise_for_status()

        rounds = 0
        together.wait()
        while not rounds or not is_over.wait(2):
            [hit] = get("/search?q=crowded finally").json()["results"]
            assert abs(hit["moments"][0]["start"] - start) < 0.5
            assert "Crowded" in get(f"{server.url}/search?q=crowded&mode=both").text
            assert "Crowded" in get(f"{server.url}/items/{hit['item_id']}?q=finally").text
            played = get(server.url + item["playback_url"], headers={"Range": "bytes=64000-"})
            assert played.content == sound[64_000:]
            rounds += 1
        return rounds

    files = []
    for number in range(FILES):
        recording(tmp_path / "b.wav", "en-again")
        files.append(("file", (f"{number}.wav", (tmp_path / "b.wav").read_bytes())))
    with ThreadPoolExecutor(PEOPLE) as pool:
        working = pool.map(work, people)
        try:
            batch = server.api.post("/batches", files=files, data={"language": "en"}).json()
            eventually(lambda: server.get(f"/batches/{batch['id']}")["status"] == "ready", 300)
        finally:
            is_over.set()
        assert min(working) > 0
    [own] = (each for each in server.get("/lexicon/pairs")["results"] if each["target"] == "拥挤")
    server.api.delete(f"/lexicon/pairs/{own['id']}")
    server.api.delete(f"/items/{item['id']}")
