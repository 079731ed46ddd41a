"""What other programs and later releases rely on: point layouts, notes, URDFs and the reference."""

import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Candidate, Eyes, Kind
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot, Window
from lp_attention.ros.heads.description import read_description
from lp_attention.ros.reference import reference
from lp_attention.wire import clouds
from lp_attention.wire.metadata import Sampling

FIRST_FORMAT = """{"format": 1, "stamp_ns": 1700000000123456789, "from a later release": [],
"grid": {"rings": 32, "sectors": 64, "fovea": 0, "spots": 0, "exact": true},
"camera": {"width": 640, "height": 480, "fx": 500, "fy": 501, "cx": 320, "cy": 240,
           "lens": "plumb_bob", "distortion": [0.1, 0, 0, 0, 0], "roll": 0},
"look": {"u": 10, "v": 20, "pitch": 1.5, "spots": [[1, 2, 30, 4]], "search_fovea": false}}"""


def cloud_of(data, fields, step, *, big_endian=False):
    described = [SimpleNamespace(name=n, offset=o, datatype=d) for n, o, d in fields]
    return SimpleNamespace(
        width=len(data) // step, height=1, point_step=step, row_step=0, fields=described,
        is_bigendian=big_endian, data=data,
    )  # fmt: skip


def test_candidates_survive_the_cloud():
    eyes = Eyes((90.0, 45.0), (110.0, 46.0), 0.25)
    sent = [
        Candidate(100.0, 50.0, 32.0, 50.0, 0.75, Kind.VERIFIED, 2**31, 0.5, -0.25, 2.0, eyes),
        Candidate(1.0, 2.0, 3.0, 4.0, 0.0, Kind.MOTION),
        Candidate(5, 6, 7, 8, 0.5, head=0.75, yaw=-0.5, pitch=0.25, colours=bytes(range(238, 256))),
    ]
    points = clouds.candidate_points(sent)
    assert struct.unpack_from("<7f", points.tobytes()) == (0.5, -0.25, 2, 100, 50, 40, 0.75)
    cloud = cloud_of(points.tobytes(), clouds.point_fields(points.dtype), points.itemsize)
    assert clouds.read_candidates(cloud) == sent


def test_a_foreign_cloud_may_be_big_endian_padded_and_in_any_order():
    names = ["score", "size", "v", "u", "z", "y", "x"]
    rows = [(0.5, 40, 2, 1, 3, 0, 0), (0.5, float("nan"), 2, 1, 3, 0, 0), (7, 40, 2, 1, 3, 0, 0)]
    data = b"".join(struct.pack(">7d4x", *row) for row in rows)
    cloud = cloud_of(data, [(n, 8 * i, 8) for i, n in enumerate(names)], 60, big_endian=True)
    assert clouds.read_candidates(cloud) == [Candidate(1, 2, 40, 40, 0.5, z=3)]
    cloud.width = 4
    with pytest.raises(InputError, match="do not hold 4 points"):
        clouds.read_candidates(cloud)


def test_a_note_of_the_first_format_stays_readable():
    camera = Camera(640, 480, 500, 501, 320, 240, "plumb_bob", (0.1, 0, 0, 0, 0))
    look = Look(10, 20, 1.5, (Spot(1, 2, 30, 4),), search_fovea=False)
    expected = Sampling(1700000000123456789, Grid(32, 64, 0, 0, True), camera, look)
    assert Sampling.read(FIRST_FORMAT) == Sampling.read(expected.text()) == expected


def test_a_note_carries_every_field_of_a_look():
    flags = {name: not x for name, x in Look._field_defaults.items() if isinstance(x, bool)}
    patches = {"windows": (Window(8, 9, 2, True),), "followed": (Spot(7, 6, 5, 4),)}
    patches["resting"] = (Spot(3, 2, 1, 9),)
    look = Look(1, 2, 3, (Spot(4, 5, 6, 7),), **flags, **patches, watched=7)
    note = Sampling.read(FIRST_FORMAT)._replace(look=look)
    assert all(getattr(look, name) != x for name, x in Look._field_defaults.items())
    assert Sampling.read(note.text()) == note


def test_a_note_of_a_later_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match="Upgrade"):
        Sampling.read(FIRST_FORMAT.replace('"format": 1', '"format": 2'))


def test_soft_limits_narrow_a_urdf_and_a_continuous_joint_has_only_a_speed():
    urdf = """<?xml version="1.0" encoding="utf-8"?><robot>
      <joint name="head_pan_joint" type="continuous"><limit velocity="0.7" effort="1"/></joint>
      <joint name="head_tilt_joint" type="revolute"><limit lower="-1" upper="0.8" velocity="0"/>
        <safety_controller k_velocity="1" soft_upper_limit="0.7"/></joint>
      <ros2_control><joint name="head_tilt_joint"/></ros2_control></robot>"""
    assert read_description(urdf, HeadSettings()).limits == (None, (-1, 0.7), 0.7)
    with pytest.raises(InputError, match="cannot be read"):
        read_description(urdf[:-9], HeadSettings())


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "reference.md"
    advice = "Run: lp_attention reference > docs/reference.md"
    assert page.read_text(encoding="utf-8") == reference(), advice
