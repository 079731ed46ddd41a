import os
import resource
import signal
import struct

import numpy as np
import pytest

pytest.importorskip("av")

from lp_attention.core.errors import InputError
from lp_attention.media.drawing import FOVEA
from lp_attention.media.video import VideoReader
from lp_attention.media.video_writer import VideoWriter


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
    assert [int(frame[20, 20, 0]) for frame in frames] == pytest.approx(range(0, 200, 20), abs=8)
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


def noisy_video(path, times):
    random = np.random.default_rng(0)
    with VideoWriter(path, 30) as video:
        for time in times:
            video.write(random.integers(0, 256, (48, 64, 3), np.uint8), time)
    return path


def read(path):
    notes = []
    with VideoReader(path, notes.append) as video:
        return [stamp for stamp, _ in video], notes


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".webm", ".gif"])
def test_a_full_disk_is_an_error_and_leaves_the_old_video_whole(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) is signal.SIG_IGN
    # The system then refuses to let a file grow, as it does when the disk is full.
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(InputError, match=f"a{suffix}: File too large"):
            noisy_video(path, np.arange(60) / 30)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".webm", ".gif"])
def test_a_variable_frame_rate_keeps_its_times_and_is_no_damage(tmp_path, suffix):
    times = np.cumsum([0] + [1 / 30] * 15 + [0.2] * 15 + [1 / 30] * 3)
    stamps, notes = read(noisy_video(tmp_path / f"a{suffix}", 100 + times))
    assert (stamps, notes) == (pytest.approx(times, abs=0.01), [])


@pytest.mark.parametrize(
    ("matrix", "turns"), [((0, 1, -1, 0), -1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 1)]
)
def test_a_phones_video_is_turned_as_its_tag_says(tmp_path, matrix, turns):
    path, stored = tmp_path / "a.mp4", np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    with VideoWriter(path, 30) as video:
        video.write(stored)
    data, (a, b, c, d) = bytearray(path.read_bytes()), (x << 16 for x in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    with VideoReader(path) as video:
        ((_, frame),) = video
    assert np.array_equal(frame > 128, np.rot90(stored, turns) > 128)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_damage_costs_only_its_own_frames_and_the_gap_is_named(tmp_path, suffix):
    path = noisy_video(tmp_path / f"a{suffix}", np.arange(600) / 30)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 3)
        file.write(bytes(16384))
    stamps, (note,) = read(path)
    before = np.argmax(np.diff(stamps))
    # Matroska is read again from its next cluster.
    assert len(stamps) > (580 if suffix == ".mp4" else 450)
    assert stamps[-1] == pytest.approx(599 / 30, abs=1e-3)
    assert f"gap from {stamps[before]:.2f} s to {stamps[before + 1]:.2f} s" in note


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_video_that_is_cut_short_says_so(tmp_path, suffix):
    path = noisy_video(tmp_path / f"a{suffix}", np.arange(90) / 30)
    os.truncate(path, path.stat().st_size // 2)
    stamps, (note,) = read(path)
    assert len(stamps) > 35 and "cut short" in note and "of 3.0" in note
