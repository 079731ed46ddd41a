import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("av")

from camera_messages import camera_info, image_message
from recordings import EPOCH, joint_state, write_bag
from streams import NetworkCamera

from lp_attention.media.bags import Bag
from lp_attention.media.drawing import ATTENDED
from lp_attention.media.video import VideoReader
from lp_attention.media.video_writer import VideoWriter
from lp_attention.retina.cortex import PackedCortex
from lp_attention.retina.encodings import Decoder
from lp_attention.wire.clouds import read_candidates, read_faces
from lp_attention.wire.metadata import Sampling

FRAMES, RATE, FOCAL = 20, 20, 500


def drifting(portrait, index):
    """The face is at (225 - 2·index, 120)."""
    return portrait[:300, 2 * index : 2 * index + 400]


def centre(face):
    return face["x"] + face["width"] / 2, face["y"] + face["height"] / 2


@pytest.fixture
def video(tmp_path, portrait):
    with VideoWriter(tmp_path / "in.avi", RATE) as writer:
        for index in range(FRAMES):
            writer.write(drifting(portrait, index))
    return tmp_path / "in.avi"


def test_a_video_gives_a_line_per_frame_and_one_id_for_one_face(command, video):
    result = command("run", video, "--json")
    assert result.status == 0
    assert [r["stamp"] for r in result.records] == pytest.approx(np.arange(FRAMES) / RATE)
    assert len({face["id"] for record in result.records for face in record["faces"]}) == 1
    events = [event["event"] for record in result.records for event in record["events"]]
    assert events.count("arrived") == events.count("left") == 1
    for index in range(8, FRAMES):
        (face,) = result.records[index]["faces"]
        assert centre(face) == pytest.approx((225 - 2 * index, 120), abs=15)
        assert face in result.records[index]["people"]
        assert face["facing"] and max(abs(face["yaw"]), abs(face["pitch"])) < 0.5


def test_of_several_cameras_the_first_is_taken_and_the_others_named(command, tmp_path, portrait):
    entries = []
    for index in range(10):
        jpeg = cv2.imencode(".jpg", drifting(portrait, index))[1].tobytes()
        entries.append(
            ("/front/image/compressed", index / RATE, SimpleNamespace(format="", data=jpeg))
        )
        entries.append(("/rear/image", index / RATE, image_message(portrait[-64:, :64], "mono8")))
    path = write_bag(tmp_path / "bag", entries, storage="sqlite3")
    front, rear = (
        command("run", path, "--json"),
        command("run", path, "--json", "--topic", "rear/image"),
    )
    assert "/rear/image" in front.errors[0]
    assert [len(result.records[-1]["faces"]) for result in (front, rear)] == [1, 0]
    assert front.records[-1]["stamp"] == pytest.approx(EPOCH + 9 / RATE, abs=1e-6)


@pytest.mark.parametrize("camera_clock", [EPOCH, 3600])
def test_a_head_that_looks_away_and_back_keeps_the_id(command, tmp_path, portrait, camera_clock):
    lens = np.array([[FOCAL, 0, 199.5], [0, FOCAL, 149.5], [0, 0, 1]])
    entries = [("/camera_info", 0, camera_info(400, 300, k=(FOCAL, FOCAL, 199.5, 149.5)))]
    for index in range(110):
        now = index / RATE
        pan = np.interp(now, [0.7, 1.2, 4.2, 4.6], [0, 0.8, 0.8, 0.2])
        turn = lens @ cv2.Rodrigues(np.array([0, pan, 0.0]))[0] @ np.linalg.inv(lens)
        frame = cv2.warpPerspective(drifting(portrait, 0), turn, (400, 300))
        entries.append(("/joint_states", now, joint_state(head_tilt_joint=0, head_pan_joint=pan)))
        entries.append(("/image", now + 1e-3, image_message(frame, "mono8"), camera_clock + now))
    records = command("run", write_bag(tmp_path / "bag", entries), "--json").records
    (before,), away, (after,) = (records[index]["faces"] for index in (13, 60, -1))
    assert away == []
    assert centre(after)[0] > centre(before)[0] + 80
    assert after["id"] == before["id"]


def test_the_video_and_the_bag_that_are_written_hold_what_was_printed(command, video, tmp_path):
    outputs = "--video", tmp_path / "out.mp4", "--panel", "--bag", tmp_path / "out"
    (printed,) = command("run", video, "--json", *outputs).records[-1]["faces"]
    with VideoReader(tmp_path / "out.mp4") as written:
        assert (len(list(written)), written.rate) == (FRAMES, RATE)
    with Bag(tmp_path / "out") as bag:
        assert {topic.messages for topic in bag.topics.values()} == {FRAMES}
        last = {record.topic: bag.decode(record) for record in bag.records(bag.topics)}
    ((face,), _) = read_faces(last["/faces"])
    assert face[:3] == pytest.approx((printed["id"], printed["x"], printed["y"]), abs=0.01)
    assert all(candidate.z > 0 for candidate in read_candidates(last["/candidates"]))
    stamp_ns, *sampling = Sampling.read(last["/cortical/info"].data)
    assert stamp_ns == last["/cortical/image"].header.stamp.nanosec == 950_000_000
    assert PackedCortex(Decoder().decode(last["/cortical/image"]).pixels, *sampling).fovea.std() > 5


def test_no_file_of_the_users_is_replaced_unasked(command, video, tmp_path):
    old, before = tmp_path / "old.avi", video.read_bytes()
    old.write_text("old")
    refused = [
        ("--video", old),
        ("--video", video, "--overwrite"),
        ("--video", old, "--overwrite", "--bag", tmp_path),
    ]
    for options in refused:
        result = command("run", video, *options)
        assert (result.status, len(result.errors)) == (1, 1)
        assert (old.read_text(), video.read_bytes()) == ("old", before)
    assert command("run", video, "--video", old, "--overwrite").status == 0
    assert old.stat().st_size > 10_000
    assert set(tmp_path.iterdir()) == {old, video}


@pytest.mark.parametrize("content", [None, b"", b"hello\n" * 999], ids=["missing", "empty", "text"])
@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "a.png", "a.bag", "a.mcap", "a.db3"])
def test_a_bad_input_gets_one_line_and_leaves_no_output(command, tmp_path, name, content):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content)
    result = command("run", path, "--video", tmp_path / "out.avi", "--bag", tmp_path / "out")
    assert (result.status, result.out, len(result.errors)) == (1, "", 1)
    assert name in result.errors[0]
    assert set(tmp_path.iterdir()) <= {path}


def test_ctrl_c_keeps_what_was_written(tmp_path):
    with VideoWriter(tmp_path / "long.avi", RATE) as writer:
        for _ in range(5000):
            writer.write(np.zeros((32, 32, 3), np.uint8))
    words = ["run", "long.avi", "--json", "--quiet", "--video", "out.avi", "--bag", "out"]
    words = [str(tmp_path / word) if word.startswith(("long", "out")) else word for word in words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-m", "lp_attention", *words], **pipes) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest, errors = process.communicate(timeout=60)
    records = [json.loads(line) for line in (first + rest).splitlines()]
    assert (process.returncode, errors) == (130, b"")
    with VideoReader(tmp_path / "out.avi") as video, Bag(tmp_path / "out") as bag:
        assert len(list(video)) == bag.topics["/faces"].messages == len(records) < 5000


def start(*words, **options):
    command = [sys.executable, "-m", "lp_attention", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def test_a_pipe_that_closes_keeps_the_video_up_to_there(tmp_path, portrait):
    with (
        NetworkCamera(drifting(portrait, 0)) as camera,
        start("run", camera.url, "--json", "--video", tmp_path / "out.mp4") as process,
    ):
        records = [json.loads(process.stdout.readline()) for _ in range(12)]
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")
    assert len(records[-1]["faces"]) == 1
    assert records[-1]["stamp"] == pytest.approx(time.time(), abs=60)
    with VideoReader(tmp_path / "out.mp4") as written:
        assert len(list(written)) > 12


def test_a_variable_frame_rate_comes_out_as_long_as_it_went_in(command, tmp_path, portrait):
    times = np.cumsum([0] + [0.02] * 10 + [0.3] * 10)
    with VideoWriter(tmp_path / "in.mkv", 50) as writer:
        for when in times:
            writer.write(drifting(portrait, 0), when)
    command("run", tmp_path / "in.mkv", "--video", tmp_path / "out.mp4")
    with VideoReader(tmp_path / "out.mp4") as written:
        assert [stamp for stamp, _ in written] == pytest.approx(times, abs=1e-3)


def test_names_that_are_not_utf_8_work(video, tmp_path):
    source, output, bag = (tmp_path / os.fsdecode(n) for n in (b"\xe9.avi", b"\xff.mp4", b"\xfe"))
    with start("run", video.rename(source), "--video", output, "--bag", bag) as process:
        assert process.wait(60) == 0, process.stderr.read()
    with VideoReader(output) as written, Bag(bag) as results:
        assert len(list(written)) == results.topics["/faces"].messages == FRAMES


def test_the_fovea_is_drawn_only_for_debugging(command, tmp_path):
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames" / "1.png"), np.full((240, 320), 128, np.uint8))
    spreads = []
    for options in ([], ["--debug"]):
        command("run", tmp_path / "frames", "--video", tmp_path / "a.mp4", "--overwrite", *options)
        with VideoReader(tmp_path / "a.mp4") as written:
            spreads += [np.ptp(frame) for _, frame in written]
    assert spreads[0] < 5 < 100 < spreads[1]


def test_the_window_shows_the_face_until_the_user_quits(command, video, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame, screens = pytest.importorskip("pygame"), []

    def look_at_the_screen():
        screens.append(pygame.surfarray.array3d(pygame.display.get_surface()))
        if len(screens) == 12:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_q))

    monkeypatch.setattr(pygame.display, "flip", look_at_the_screen)
    result = command("run", video, "--show", "--json")
    assert (result.status, len(result.records)) == (0, 12)
    (face,) = result.records[-1]["faces"]
    across, _ = np.nonzero((screens[-1] == ATTENDED[::-1]).all(axis=2))
    assert across.min() == pytest.approx(face["x"], abs=10)
