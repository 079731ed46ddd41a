import math

import cv2
import numpy as np
import pytest

from lp_attention.attention import Attention
from lp_attention.cli.main import main
from lp_attention.evaluation.experiments import eigendetection, lenses, multiple_models, paper_head
from lp_attention.retina.camera import Camera
from lp_attention.settings import Settings
from lp_attention.sim.photos import cut_portrait
from lp_attention.sim.rendering import Renderer

LENSES = [
    Camera(1280, 720, 330, 330, 640, 340, "equidistant", (0.06, 0.04, -0.025, 0.004)),
    Camera(640, 480, 440, 440, 310, 245, "plumb_bob", (-0.36, 0.11, 0.001, 0.0005, 0)),
    Camera(1280, 720, 700, 700, 640, 400, "rational_polynomial", (0.3, 0.1, 0, 0, 0, 0.6, 0.2, 0)),
]


@pytest.fixture(scope="module")
def card(portrait):
    return cut_portrait(portrait, 224, 120, 92, 116)


def test_a_split_has_the_papers_sizes_and_keeps_training_and_test_apart():
    rooms = np.arange(600) % 200
    split = multiple_models.draw_split(np.random.default_rng(0), rooms)
    assert [len(set(numbers)) for numbers in split] == [130, 64, 64, 120, 190]
    assert set(split.faces) < set(split.pca)
    assert np.isin(split.test_faces // 10, split.pca // 10).sum() == 60

    def photos(*sets):
        return {n % 400 if n < 800 else 400 + rooms[n - 800] for n in np.concatenate(sets)}

    assert not photos(*split[:3]) & photos(*split[3:])


def test_the_first_papers_claims_hold(shared_data):
    tables = multiple_models.run(shared_data, 10).tables
    assert 9 < tables["share"].mean("0.7", "k") < 12
    assert tables["share"].mean("0.7", "Error") <= 0.1 < tables["share"].mean("0.5", "Error")
    assert (np.diff(tables["variance"].column("k = 10")) > 0).all()
    assert tables["eccentricity"].mean("80, multiple", "Error") < 0.12


def test_the_second_papers_claims_hold(shared_data):
    tables = eigendetection.run(shared_data, 1).tables
    assert tables["detection"].mean("20", "Detected at 6% false") >= 0.78
    assert tables["detection"].column("Changed at half contrast").max() < 0.02
    plain, robust, coarse = tables["occluded_fit"].values.mean(axis=0)[:-1].T
    assert (coarse < 0.8 * plain).all()
    assert robust.mean() < plain.mean()


def test_reproduce_runs_the_experiments_that_have_their_data(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    rng = np.random.default_rng(0)
    names = [f"orl/s{n // 10}/{n % 10}.pgm" for n in range(400)]
    for name in [*names, "rooms/a.png", "rooms/b.png", "rooms/c.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        picture = rng.integers(0, 100, (28, 23), np.uint8)
        picture[:10] += 150 * name.startswith("orl")
        cv2.imwrite(str(tmp_path / name), picture)
    output = tmp_path / "out"
    assert main(["reproduce", f"--data={tmp_path}", f"--output={output}", "--splits=1"]) == 0
    printed = capsys.readouterr()
    assert "eigendetection: skipped" in printed.err
    assert (output / "multiple-models.md").read_text(encoding="utf-8") in printed.out
    assert cv2.imread(str(output / "multiple-models.png")).std() > 10


def test_reproduce_says_what_is_missing_or_damaged(tmp_path, capsys):
    arguments = ["reproduce", f"--data={tmp_path}", f"--output={tmp_path}"]
    assert main(arguments) == 1
    assert "needs orl and rooms" in capsys.readouterr().err
    for name in ("orl", "eyes", "rooms"):
        (tmp_path / name).mkdir()
    (tmp_path / "eyes" / "eyes.csv").write_text("image,x\na.jpg,1\n")
    assert main(arguments) == 1
    printed = capsys.readouterr().err
    assert "expected 40 folders" in printed
    assert "eyes.csv: no line names the columns" in printed


def test_with_the_paper_profile_the_head_finds_and_centres_a_face_that_starts_out_of_view(card):
    attention = Attention(Settings.load("paper"))
    assert paper_head.time_to_centre(attention, card, -55) < math.inf


@pytest.mark.parametrize("camera", LENSES, ids=lambda camera: camera.lens)
def test_a_face_near_each_corner_of_a_wide_lens_gets_its_true_bearing(card, camera):
    attention, renderer = Attention(), Renderer(camera, [], 2, 0)
    for pixel in lenses.corner_pixels(camera):
        assert lenses.bearing_error(attention, renderer, camera, card, pixel) < 1
