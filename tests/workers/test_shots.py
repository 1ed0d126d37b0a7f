import numpy as np
import pytest
from PIL import Image

from archive import programs
from archive.settings import Settings
from tests.builders import made_by_ffmpeg
from workers.media.probe import probe
from workers.media.tools import MediaFile
from workers.video.frames import frame_batches
from workers.video.shots import ShotFinder


def scene(folder, seed, seconds, rate=25, pan=12):
    """A camera that pans over a landscape of its own."""
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 120, 3), np.uint8)
    Image.fromarray(coarse).resize((3000, 180), Image.Resampling.BICUBIC).save(
        folder / f"{seed}.png"
    )
    source = f"movie={folder}/{seed}.png,loop=-1:1,settb=1/{rate},setpts=N,fps={rate}"
    return f"{source},crop=320:180:'{pan}*t':0,trim=duration={seconds},format=yuv420p"


def shots_of(folder, graph):
    video = made_by_ffmpeg(
        folder / "a.mkv",
        "-filter_complex",
        graph,
        "-fps_mode",
        "passthrough",
        "-enc_time_base",
        "1/1000",
    )
    file = MediaFile(video, programs.require(programs.FFMPEG, Settings()))
    info = probe(file, 1)
    stretches = ShotFinder(0, info.duration_ms).stretches(frame_batches(file, info, folder, 0))
    return [(shot.start_ms / 1000, shot.end_ms / 1000) for found in stretches for shot in found]


@pytest.mark.parametrize("transition", ["fade", "fadeblack", "fadewhite"])
def test_a_gradual_change_is_one_boundary(tmp_path, transition):
    graph = f"{scene(tmp_path, 1, 4)}[a];{scene(tmp_path, 2, 4)}[b];[a][b]xfade={transition}:1:3"
    [_, (start, _)] = shots_of(tmp_path, graph)
    assert 3 <= start <= 4


def test_a_variable_frame_rate_keeps_true_times(tmp_path):
    shots = shots_of(
        tmp_path, f"{scene(tmp_path, 1, 5, 10)}[a];{scene(tmp_path, 2, 5, 30)}[b];[a][b]concat"
    )
    assert np.ravel(shots) == pytest.approx([0, 5, 5, 10], abs=0.05)


def test_flashes_and_a_fast_pan_are_not_cuts(tmp_path):
    flashes = "drawbox=c=white:t=fill:enable='eq(n,30)+eq(n,80)+between(n,120,121)'"
    assert len(shots_of(tmp_path, f"{scene(tmp_path, 1, 6)},{flashes}")) == 1
    assert len(shots_of(tmp_path, scene(tmp_path, 2, 5, pan="500*gt(t,2)*(1-2/max(t,1))"))) == 1


def test_cuts_are_found_across_the_stretches_that_a_long_video_is_read_in(tmp_path):
    scenes = "".join(f"{scene(tmp_path, n, 15, 10)}[s{n}];" for n in range(6))
    shots = shots_of(tmp_path, scenes + "".join(f"[s{n}]" for n in range(6)) + "concat=6")
    assert [start for start, _ in shots] == pytest.approx(range(0, 90, 15), abs=0.05)
