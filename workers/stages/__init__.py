"""Every stage, in the order in which an item's page lists them."""

from archive.jobs import JobPlan
from archive.media_info import MediaInfo
from workers.stage import MEDIA, Stage
from workers.stages.align import ALIGN
from workers.stages.assemble import assemble
from workers.stages.entities import ENTITIES
from workers.stages.extract import EXTRACT
from workers.stages.lexicon import LEXICON
from workers.stages.live import TRANSCRIBE_ANY
from workers.stages.meaning import MEANING
from workers.stages.playback import PLAYBACK
from workers.stages.probe import PROBE
from workers.stages.refresh import REFRESH
from workers.stages.screen import SCREEN
from workers.stages.shots import SHOTS
from workers.stages.speakers import SPEAKERS
from workers.stages.subtitles import SUBTITLES
from workers.stages.transcribe import DRAFT
from workers.stages.translate import (
    TRANSLATE,
    TRANSLATE_CAPTIONS,
    TRANSLATE_DRAFT,
    TRANSLATE_SCREEN,
)
from workers.stages.waveform import WAVEFORM

ASSEMBLE = Stage(
    "assemble",
    MEDIA,
    lambda task: assemble(task, plan_jobs),
    after=("transcribe",),
    applies=lambda _: False,
)
_FIRST_PASS = (DRAFT, TRANSLATE_DRAFT)
_SOUND_AND_TEXT = (
    PROBE,
    EXTRACT,
    PLAYBACK,
    WAVEFORM,
    *_FIRST_PASS,
    TRANSCRIBE_ANY,
    SPEAKERS,
    TRANSLATE,
)
_PICTURE = (SHOTS, SUBTITLES, SCREEN, TRANSLATE_SCREEN)
_ON_DEMAND = (ASSEMBLE, ALIGN, TRANSLATE_CAPTIONS, REFRESH, LEXICON)
STAGES = {
    stage.name: stage for stage in (*_SOUND_AND_TEXT, *_PICTURE, ENTITIES, MEANING, *_ON_DEMAND)
}
QUEUE_OF = {name: stage.queue for name, stage in STAGES.items()}
ALIGN_PLAN, REFRESH_PLAN, LEXICON_PLAN = ALIGN.plan, REFRESH.plan, LEXICON.plan


def plan_jobs(info: MediaInfo, two_passes: bool = False) -> list[JobPlan]:
    """A stage waits only for those that apply to this file."""
    wanted = (stage for stage in STAGES.values() if two_passes or stage not in _FIRST_PASS)
    stages = {stage.name: stage for stage in wanted if stage.applies(info)}

    def planned(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name in stages)

    return [JobPlan(s.name, s.queue, planned(s.needs), planned(s.after)) for s in stages.values()]
