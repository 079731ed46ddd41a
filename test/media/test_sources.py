import time

import cv2
import numpy as np
import pytest
from streams import PASSWORD, NetworkCamera, number_of

from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.media.replay import Picture
from lp_attention.media.sources import open_source
from lp_attention.settings import Settings

GREY = np.full((120, 160, 3), 128, np.uint8)


def test_a_slow_consumer_gets_the_newest_frame_also_after_the_server_restarts():
    notes, lags = [], []

    def consume(pictures, count):
        for _ in range(count):
            number = number_of(next(p for p in pictures if isinstance(p, Picture)).frame.pixels)
            # By the camera's own times, which a busy machine does not stretch for us alone.
            lags.append(camera.sent[max(camera.sent)] - camera.sent[number])
            time.sleep(0.15)

    with NetworkCamera(GREY) as camera, open_source(camera.url, Settings(), notes.append) as opened:
        consume(opened.events, 8)
        camera.stop()
        while not notes:
            next(opened.events)
        camera.start()
        consume(opened.events, 4)
    assert max(lags) < 0.2
    assert "Trying again" in notes[0] and "back" in notes[1] and PASSWORD not in notes[0]


def test_a_stream_that_refuses_us_is_named_without_its_password(capfd):
    with NetworkCamera(GREY) as camera:
        url = camera.url.replace(PASSWORD, "wr0ng")
        with (
            pytest.raises(InputError, match=r"127\.0\.0\.1.*password") as error,
            open_source(url, Settings(), print) as opened,
        ):
            list(opened.events)
    assert "wr0ng" not in str(error.value) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:s3c@r/et@camera:554/live",
        "http://camera/video.cgi?usr=admin&pwd=s3c@ret",
        "rtsp://camera/user=admin_password=s3cret_channel=1",
    ],
)
def test_a_password_is_hidden_wherever_a_camera_takes_it(url):
    shown = without_secrets(url) + repr(Settings().updated({"camera.source": url}))
    assert not any(part in shown for part in ("s3c", "r/et", "ret/", "@ret"))


def test_a_camera_that_is_not_there_is_named():
    with pytest.raises(InputError, match="99"), open_source("99", Settings(), print) as opened:
        list(opened.events)


def test_a_folder_gives_its_frames_in_natural_order_at_the_cameras_rate(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full_like(GREY, number))
    (tmp_path / "frame3.png").write_text("cut")
    notes = []
    with open_source(tmp_path, Settings().updated({"camera.rate": 10}), notes.append) as opened:
        found = [(each.stamp_ns // 10**8, each.frame.pixels[0, 0, 0]) for each in opened.events]
    assert found == [(0, 1), (1, 2), (3, 10)]
    assert "frame3.png" in notes[0]
