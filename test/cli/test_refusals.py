"""Input that would lose a file, show a password or end a run."""

import json
import os
import re
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("av")

from camera_messages import image_message
from recordings import write_bag
from streams import NetworkCamera

from lp_attention.cli.main import main
from lp_attention.core.secrets import scrubbed
from lp_attention.media.video_writer import VideoWriter

GREY = np.full((48, 64, 3), 128, np.uint8)
MISTYPED = [
    "rtsp:/admin:s3cret@camera/live",
    "rtsp//admin:s3cret@camera/live",
    "rtsp;//admin:s3cret@camera/live",
    "rtsp:\\\\admin:s3cret@camera",
    "rstp://admin:s3c/r@et@camera:554/live",
    " rtsp://admin:s3cret@camera/live",
    "admin:s3cret@camera/live.mcap",
    "admin:my s3cret@camera",
    "rtsp:/admin:s3cret#camera/live",
    "camera/video.cgi?user=admin&pwd=my s3cret",
    "rtsp:/admin:s3cret@camera/" + "long" * 99,
]


@pytest.mark.parametrize(
    ("source", "video"),
    [
        ("~/frames/1.gif", "frames/1.gif"),
        ("frames/1.gif", "~/frames/../frames/1.gif"),
        ("frames", "frames/1.gif"),
        ("~/link", "frames/1.gif"),
        ("frames", "hard.gif"),
        ("links", "frames/1.gif"),
    ],
)
def test_the_input_is_not_replaced_under_any_name(command, tmp_path, monkeypatch, source, video):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    frame = tmp_path / "frames" / "1.gif"
    (tmp_path / "links" / "inner").mkdir(parents=True)
    frame.parent.mkdir()
    with VideoWriter(frame, 10) as writer:
        writer.write(GREY)
    (tmp_path / "link").symlink_to("frames")
    (tmp_path / "links" / "inner" / "a.gif").symlink_to(frame)
    os.link(frame, "hard.gif")
    before = frame.stat()
    result = command("run", source, "--video", video, "--overwrite")
    assert result.status == 1 and "is the input" in result.errors[0]
    assert (frame.stat().st_ino, frame.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("name", ["run", "detect"])
def test_a_mistyped_address_is_named_without_its_password(command, name):
    for address in MISTYPED:
        result = command(name, address)
        assert result.status == 1 and len(result.errors) == 1
        assert not any(part in result.errors[0] for part in ("s3c", "r@et")), result.errors


@pytest.mark.parametrize(
    "words",
    ["{}", "run 0 {}", "run 0 --set {}", "run 0 --set mode={}", "run 0 --profile {}",
     "detect a.png --model {}", "detect a.png --min-score {}"],
)  # fmt: skip
def test_an_address_in_the_wrong_place_keeps_its_password_too(capfd, words):
    address = "rtsp://admin:s3cret@127.0.0.1/live"
    try:
        status = main(words.format(address).split())
    except SystemExit as ending:
        status = ending.code
    said = "".join(capfd.readouterr())
    assert status and "127.0.0.1" in said and "s3cret" not in said


def test_a_message_without_a_password_is_left_as_it_is():
    for text in (
        "photo@2x.png: damaged. Did you mean a.png?",
        "Name it: -p bag.path:=PATH, or use http://127.0.0.1:8080/video or rtsp://[::1]:554/a.",
        "/data/a.png: not an image. A stream's URL starts with rtsp:// or http://.",
    ):
        assert scrubbed(text) == text


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (3, 2)])
def test_a_tiny_frame_is_named_and_skipped(command, tmp_path, size):
    frames = [np.zeros((*size, 3), np.uint8), GREY, np.zeros((*size, 3), np.uint8), GREY]
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / "frames" / f"{number}.png"), frame)
    entries = [("/image", n / 10, image_message(each, "bgr8")) for n, each in enumerate(frames)]
    bag = write_bag(tmp_path / "bag", entries)
    for source, name in ((tmp_path / "frames", "0.png"), (bag, "/image")):
        result = command("run", source, "--json")
        assert (result.status, len(result.records)) == (0, 2)
        assert re.search(f"{name}.*{size[1]}×{size[0]}", "".join(result.errors))
    found = command("detect", tmp_path / "frames", "--json", "--one-look")
    assert (found.status, len(found.records)) == (0, 4)


@pytest.mark.parametrize("stored", [(200, 300), (400, 150)])
def test_a_video_whose_pixels_are_not_square_gives_the_same_face(
    command, tmp_path, portrait, stored
):
    from fractions import Fraction

    import av

    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("libx264", 20, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = stored
        stream.codec_context.sample_aspect_ratio = Fraction(400 * stored[1], 300 * stored[0])
        frame = av.VideoFrame.from_ndarray(cv2.resize(portrait[:300, :400], stored), "bgr24")
        for each in [frame] * 12 + [None]:
            file.mux(stream.encode(each))
    (face,) = command("run", tmp_path / "a.mp4", "--json").records[-1]["faces"]
    middle = face["x"] + face["width"] / 2, face["y"] + face["height"] / 2
    assert middle == pytest.approx((225, 120), abs=15) and 80 < face["width"] < 110


def test_of_two_cameras_on_a_bags_topic_one_is_used_until_it_stops(command, tmp_path):
    entries = []
    for index in range(40):
        for name, delay in [("left", 0)] * (index < 20) + [("right", 0.05)]:
            message = image_message(GREY, "mono8")
            message.frame_id = name
            entries.append(("/image", index / 10 + delay, message))
    result = command("run", write_bag(tmp_path / "bag", entries), "--json")
    from_right = [round(record["stamp"] * 20) % 2 for record in result.records]
    assert from_right[:20] == [0] * 20 and len(from_right) > 28 and all(from_right[20:])
    assert "'left' 64x48 mono8 is used, and not 'right'" in "".join(result.errors)


@pytest.mark.parametrize("ending", ["camera", signal.SIGINT, signal.SIGTERM])
def test_whoever_arrived_on_a_stream_leaves(portrait, ending):
    def wait_for(kind):
        for line in process.stdout:
            if ids := [e["id"] for e in json.loads(line)["events"] if e["event"] == kind]:
                return ids
        return []

    with NetworkCamera(portrait[:300, :400]) as camera:
        words = ["-m", "lp_attention", "run", camera.url, "--json", "--set", "gaze.hidden_time=1"]
        with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE) as process:
            try:
                arrived = wait_for("arrived")
                camera.stop() if ending == "camera" else process.send_signal(ending)
                assert arrived and wait_for("left") == arrived
            finally:
                process.kill()
