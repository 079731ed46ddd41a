import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.media.drawing import FOVEA
from lp_attention.media.video import VideoReader, VideoWriter


def flat(value, shape=(49, 65)):
    return np.full((*shape, 3), (value, 100, 200), np.uint8)


@pytest.mark.parametrize("suffix", [".mp4", ".AVI", ".mkv"])
def test_a_video_reads_back_with_its_frames_and_times(tmp_path, suffix):
    path = tmp_path / f"100%d é{suffix}"
    with VideoWriter(path, 12.5) as video:
        for index in range(10):
            video.write(flat(20 * index, (49, 65) if index < 5 else (98, 130)))
    with VideoReader(path) as video:
        stamps, frames = zip(*video)
    assert stamps == pytest.approx(np.arange(10) / 12.5, abs=1e-3)
    assert [frame[20, 20, 0] for frame in frames] == pytest.approx(range(0, 200, 20), abs=8)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("rate", [10, 30, 100])
def test_a_gif_loops_with_the_right_colours_and_length(tmp_path, rate):
    pillow, sequence = pytest.importorskip("PIL.Image"), pytest.importorskip("PIL.ImageSequence")
    with VideoWriter(tmp_path / "a.gif", rate) as video:
        for index in range(rate):
            video.write(flat(0 if index < rate / 2 else 250))
    with pillow.open(tmp_path / "a.gif") as gif:
        assert gif.info["loop"] == 0
        frames = [
            (f.info["duration"], f.convert("RGB").getpixel((5, 5))) for f in sequence.Iterator(gif)
        ]
    assert sum(delay for delay, _ in frames) == 1000
    assert min(delay for delay, _ in frames) >= 20
    assert (frames[0][1], frames[-1][1]) == ((200, 100, 0), (200, 100, 250))


def test_a_gif_keeps_thin_lines_and_spends_nothing_on_noise(tmp_path):
    pillow, random = pytest.importorskip("PIL.Image"), np.random.default_rng(0)
    with VideoWriter(tmp_path / "a.gif", 10) as video:
        for index in range(10):
            frame = flat(50, (200, 200)) + random.integers(0, 5, (200, 200, 3), np.uint8)
            frame[:, 2 * index + 1] = FOVEA
            video.write(frame)
    with pillow.open(tmp_path / "a.gif") as gif:
        gif.seek(9)
        assert np.abs(np.asarray(gif.convert("RGB"))[..., ::-1] - frame.astype(int)).max() <= 8
    assert (tmp_path / "a.gif").stat().st_size < 50_000


def test_a_failure_leaves_the_old_video_whole(tmp_path):
    path = tmp_path / "a.avi"
    path.write_text("old")
    with pytest.raises(RuntimeError), VideoWriter(path, 30) as video:
        video.write(flat(0))
        raise RuntimeError
    with pytest.raises(InputError, match="no frame"), VideoWriter(path, 30):
        pass
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
