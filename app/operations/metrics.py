"""Prometheus metrics. They come from the database, so any web process gives the whole picture."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from archive.search.indexer import outbox_length
from archive.store import Archive
from archive.tables import JobState
from archive.workload import stage_loads
from workers.stage import SLOTS
from workers.stages import QUEUE_OF


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"haystack_{name}", meaning, labels=labels)


class ArchiveMetrics(Collector):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._archive.database.read() as db:
            loads, unindexed = stage_loads(db, QUEUE_OF), outbox_length(db)
        depth = _gauge("queue_depth", "Work that waits only for a worker.", "queue")
        for queue in SLOTS:
            queued = (load.jobs[JobState.QUEUED] for load in loads.values() if load.queue == queue)
            depth.add_metric([queue], sum(queued))
        depth.add_metric(["index"], unindexed)
        jobs = _gauge("jobs", "Jobs in each state, failed ones included.", "stage", "state")
        speed = _gauge(
            "real_time_factor", "Seconds of work per second of media, last day.", "stage"
        )
        for stage, load in loads.items():
            for state, count in load.jobs.items():
                jobs.add_metric([stage, state], count)
            if load.real_time_factor is not None:
                speed.add_metric([stage], load.real_time_factor)
        free = _gauge("media_free_bytes", "Room in the media folder; 0 when it is not mounted.")
        media = self._archive.media
        free.add_metric([], media.free_bytes() if media.is_mounted() else 0)
        yield from (depth, jobs, speed, free)
