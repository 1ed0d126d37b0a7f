"""Every stage, in the order in which an item's page lists them."""

from archive.jobs import JobPlan
from archive.media_info import MediaInfo
from workers.stages.playback import PLAYBACK
from workers.stages.probe import PROBE
from workers.stages.transcribe import TRANSCRIBE
from workers.stages.translate import TRANSLATE

STAGES = {stage.name: stage for stage in (PROBE, PLAYBACK, TRANSCRIBE, TRANSLATE)}
QUEUE_OF = {name: stage.queue for name, stage in STAGES.items()}


def plan_jobs(info: MediaInfo) -> list[JobPlan]:
    return [JobPlan(s.name, s.queue, s.needs) for s in STAGES.values() if s.applies(info)]
