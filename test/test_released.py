"""The programs and files of the first release, in `released/`, still work."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
from camera_messages import image_message
from recordings import write_bag

from lp_attention import Attention, Settings
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.media.bags import Bag
from lp_attention.profiles import read_profile
from lp_attention.retina.cortex import PackedCortex
from lp_attention.retina.encodings import Decoder
from lp_attention.settings import entries
from lp_attention.sim.head import SimulatedHead
from lp_attention.sim.settings import SimSettings
from lp_attention.wire.metadata import Sampling

RELEASED = Path(__file__).parent / "released"


def run_example(page, **names):
    exec((RELEASED / "examples" / f"{page}.txt").read_text(encoding="utf-8"), names)
    return names


@pytest.mark.parametrize("page", ["readme", "layout"])
def test_the_examples_of_the_python_api_print_a_face(page, portrait, capsys):
    run_example(page, frame=portrait[:240, 65:385], stamp=0.0)
    assert capsys.readouterr().out.startswith("1 ")


def test_the_simulators_example_centres_its_person(portrait):
    assert run_example("gaze")["trace"].errors[-1, 0] < 3


def test_the_example_of_reading_a_bag_gives_its_image(portrait, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bag(tmp_path / "my_bag", [("/eye", 0, image_message(portrait, "bgr8"))])
    assert np.array_equal(run_example("bags")["image"], portrait)


@pytest.mark.parametrize("name", ["gaze.gaze.Gaze", "sim.scene.Scene", "Camera", "InputError"])
def test_the_names_in_the_docs_prose_exist(name):
    module, _, member = f"lp_attention.{name}".rpartition(".")
    assert callable(getattr(importlib.import_module(module), member))
    assert importlib.util.find_spec("lp_attention.training.shipped")


def test_a_head_is_driven_without_ros_as_the_docs_said(portrait):
    attention = Attention(Settings(mode="track"))
    head, frame = SimulatedHead(SimSettings(), attention.settings.head), portrait[:240]
    for now in (np.arange(15) / 30).tolist():
        head.advance(now)
        attention.gaze.add_joints(["head_pan_joint", "head_tilt_joint"], head.position, now)
        attention.step(frame, now)
        if command := attention.gaze.command(now):
            head.follow(command)
    assert head.position[0] > 0.02


@pytest.mark.parametrize("name", ["faces", "faces_with_heads", "faces_eigen"])
def test_its_models_find_a_face(name, portrait):
    attention = Attention(Settings().updated({"detector.model": str(RELEASED / f"{name}.npz")}))
    results = [attention.step(portrait[:240, 65:385], frame / 30) for frame in range(10)]
    face = max(results[-1].faces, key=lambda face: face.score)
    assert (face.x + face.width / 2, face.y + face.height / 2) == pytest.approx((160, 120), abs=15)


@pytest.mark.parametrize("path", sorted((RELEASED / "profiles").iterdir()), ids=lambda p: p.stem)
def test_its_profiles_open_whole(path):
    loaded, written = entries(Settings.load(path)), read_profile(path)
    assert len(written) > 5
    for name, value in written.items():
        assert loaded[name].value == (tuple(value) if isinstance(value, list) else value)


def test_its_cortical_bags_replay_into_the_detector():
    with Bag(RELEASED / "cortical.mcap") as bag:
        messages = [
            bag.decode(record) for record in bag.records(["/cortical/info", "/cortical/image"])
        ]
    notes = [Sampling.read(each.data) for each in messages if not hasattr(each, "header")]
    images = [Decoder().decode(each).pixels for each in messages if hasattr(each, "header")]
    assert len(notes) == len(images) == 2
    for note, image in zip(notes, images):
        cortex = PackedCortex(image, note.grid, note.camera, note.look)
        found = Detector(DetectorSettings(), note.grid).search(cortex).candidates
        best = max(found, key=lambda candidate: candidate.score)
        assert best.score > 0.5 and (best.u, best.v) == pytest.approx((160, 120), abs=15)
