from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from camera_messages import image_message

from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Decoder
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot, Window
from lp_attention.retina.sampling import SampledCortex, finest_pitch

CAMERA = Camera.from_hfov(1024, 768, 70)
LAZY = ["yuyv", "uyvy", "nv12", "nv21", "nv24", "bayer_rggb8", "bayer_gbrg16", "jpeg"]


@pytest.fixture(scope="module")
def frame(portrait):
    return cv2.resize(portrait, (1024, 768))


def message(frame, encoding):
    if encoding == "jpeg":
        return SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", frame)[1].tobytes())
    return image_message(frame, encoding, padding=8)


def parts(source, look):
    cortex = SampledCortex(source, Grid(), CAMERA, look)
    return [cortex.rings, cortex.fovea, cortex.surround, *cortex.spots, *cortex.windows]


@pytest.mark.parametrize("encoding", LAZY)
@pytest.mark.parametrize("pitch", [1.5, 3.5, 6.5])
def test_sampling_a_frame_as_it_was_sent_is_like_sampling_its_bgr(frame, encoding, pitch):
    spots = (Spot(450, 180, 20 * pitch), Spot(3, 760, 20 * pitch), Spot(-300, 9, 20 * pitch))
    look = Look(451, 181, pitch, spots, windows=(Window(1000, 301, pitch),))
    sent = message(frame, encoding)
    whole = parts(Decoder().decode(sent).pixels, look)
    for lazy, expected in zip(parts(Decoder().raster(sent), look), whole, strict=True):
        assert lazy.shape == expected.shape
        assert np.abs(lazy - expected.astype(int)).mean() < (3 if lazy.ndim == 3 else 5)


@pytest.mark.parametrize("encoding", LAZY)
def test_no_whole_frame_is_made_for_a_look_at_a_large_face(frame, encoding, monkeypatch):
    sent, sizes = message(frame, encoding), []

    def counted(real, *arguments):
        sizes.append((made := real(*arguments)).size)
        return made

    for name in ("cvtColor", "imdecode", "transform"):
        monkeypatch.setattr(cv2, name, partial(counted, getattr(cv2, name)))
    look, raster = Look.idle(0, 0, 2)._replace(spots=(Spot(450, 180, 150),)), Decoder().raster(sent)
    raster.prepare(finest_pitch(look))
    cortex = SampledCortex(raster, Grid(), CAMERA, look)
    assert cortex.spots[0].std() > 10 and cortex.surround.std() > 10
    assert sum(sizes) < frame.size / 5


def test_a_still_jpeg_shows_no_motion_when_it_is_decoded_at_another_size(frame):
    noise = np.random.default_rng(0).integers(0, 80, (*frame.shape[:2], 1), np.uint8)
    sent, surrounds = message(frame // 2 + noise, "jpeg"), []
    for pitch in (1, 3, 6):
        raster = Decoder().raster(sent)
        raster.prepare(pitch)
        surrounds.append(SampledCortex(raster, Grid(), CAMERA, Look.idle(0, 0, 2)).surround)
    assert np.ptp(surrounds, axis=0).max() <= 2
