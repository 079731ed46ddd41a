import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.detection.eigen import EigenModels
from lp_attention.detection.eigen.bank import Bank, Exemplars
from lp_attention.detection.eigen.locations import Cells, Extent, Location
from lp_attention.detection.eigen.pca_lrim import Moments
from lp_attention.detection.eigen.sheets import Sheets
from lp_attention.detection.model_file import SHIPPED, read_model
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex

PAPER = Grid(rings=32, sectors=64, fovea=0, spots=0, exact=True)
DEFAULT = Grid()


def smooth(rng, count):
    noise = rng.normal(size=(count, 12, 10))
    return np.array([cv2.GaussianBlur(picture, (0, 0), 1.0) for picture in noise])


PATTERN = 128 + 170 * smooth(np.random.default_rng(0), 1)[0]


@pytest.fixture(scope="module")
def exemplars():
    rng = np.random.default_rng(1)
    light = rng.normal(0, 20, (2, 400, 1, 1))
    objects = 128 + (PATTERN - 128) * rng.uniform(0.3, 1, (400, 1, 1)) + 25 * smooth(rng, 400)
    others = 128 + 90 * smooth(rng, 400)
    moments = [Moments.of((x + y).reshape(400, -1), 40) for x, y in zip((objects, others), light)]
    return Exemplars((12, 10), 10 / 12, 0.95, *moments)


@pytest.fixture(scope="module")
def banks(exemplars):
    return {grid: Bank(exemplars, grid) for grid in (PAPER, DEFAULT)}


def cortex_of(frame, grid, look):
    return SampledCortex(frame, grid, Camera.from_hfov(*frame.shape[1::-1], 70), look)


def scene(u, v, width):
    frame = np.full((900, 900), 90, np.uint8)
    picture = np.clip(cv2.resize(PATTERN, (width, width * 6 // 5)), 0, 255)
    frame[v - width * 3 // 5 :, u - width // 2 :][: len(picture), :width] = picture
    return frame[:600, :800].copy()


def test_the_bank_scores_as_a_model_made_for_that_very_location(exemplars, banks):
    frame = cv2.resize(np.random.default_rng(2).integers(0, 256, (40, 40), np.uint8), (500, 500))
    cortex = cortex_of(frame, PAPER, Look(250, 250, 1.0))
    sheets = Sheets(PAPER).read(cortex, rings=True)
    retina, checked = Cells.log_polar(PAPER.inner, PAPER.rings, PAPER.sectors), 0
    for models in banks[PAPER].families:
        margins, _ = models.apply(sheets[models.family.sheet])
        for shift, place in enumerate(models.family.places[-1]):
            box = Extent(*place)
            reach, eccentricity = np.hypot(box.width, box.height) / 2, np.hypot(box.x, box.y)
            # A shifted model that straddles the centre keeps a blind spot of its own scale.
            shared = shift == 0 or eccentricity - reach > PAPER.inner * np.exp(shift * 0.3)
            if shared and eccentricity + reach < PAPER.outer:
                location = Location.under(box, retina)
                features = location.features(cortex.rings.ravel())[None]
                ((face, other),) = exemplars.model_at(location, retina).outputs(features)
                assert margins[-1, shift] == pytest.approx(face - other, abs=1e-3)
                checked += 1
    assert checked >= len(banks[PAPER].families) // 2


@pytest.mark.parametrize(
    ("grid", "look", "u", "v", "width"),
    [
        (DEFAULT, Look(400, 300, 2.0), 410, 290, 30),
        (DEFAULT, Look(400, 300, 2.0), 380, 320, 260),
        (DEFAULT, Look(400, 300, 2.0), 470, 250, 80),
        (DEFAULT, Look(150, 480, 1.5), 420, 200, 120),
        (DEFAULT, Look(400, 300, 2.0), 765, 300, 130),
        (PAPER, Look(400, 300, 2.0), 400, 300, 100),
        (PAPER, Look(400, 300, 2.0), 220, 400, 150),
    ],
    ids=["fovea", "large", "edge of fovea", "moved", "cut by frame", "blind spot", "paper"],
)
def test_the_best_proposal_is_the_object(banks, grid, look, u, v, width):
    cortex = cortex_of(scene(u, v, width), grid, look)
    boxes = banks[grid].search(cortex)
    x, y, found_width, found_height, score = boxes[boxes[:, 4].argmax()]
    assert np.hypot(*np.subtract(cortex.to_frame(x, y), (u, v))) < 0.2 * width
    assert found_width * look.pitch == pytest.approx(width, rel=0.25)
    assert found_height / found_width == pytest.approx(1.2)
    assert 0 < score < 1


@pytest.mark.parametrize("level", [0, 128, 255])
def test_nothing_is_proposed_on_a_plain_wall_or_at_the_edge_of_the_frame(banks, level):
    for grid, bank in banks.items():
        cortex = cortex_of(np.full((300, 400), level, np.uint8), grid, Look(60, 40, 2.0))
        assert bank.search(cortex).shape == (0, 5)


def test_only_the_parts_that_the_look_names_are_searched(banks):
    frame = np.maximum(scene(400, 300, 30), scene(650, 300, 100))

    def found(**flags):
        cortex = cortex_of(frame, DEFAULT, Look(400, 300, 2.0, **flags))
        boxes = banks[DEFAULT].search(cortex)
        x = boxes[boxes[:, 4] > 0.43, 0]
        return (np.abs(x) < 4).any(), (x > 100).any()

    assert found() == (True, True)
    assert found(search_periphery=False) == (True, False)
    assert found(search_fovea=False) == (False, True)
    assert found(search_fovea=False, search_periphery=False) == (False, False)


def test_any_array_of_the_wrong_shape_is_refused_by_name():
    model = read_model(SHIPPED / "faces_eigen.npz")
    for name, array in model.arrays.items():
        for damaged in (array[None], array[..., :0], array.astype(int)):
            with pytest.raises(InputError, match=name):
                EigenModels(model._replace(arrays={**model.arrays, name: damaged}), PAPER)


@pytest.mark.parametrize("name", ["aspect", "object_size", "variance_share", "others_count"])
@pytest.mark.parametrize("value", [None, "1", -1, float("nan")])
def test_a_damaged_header_is_refused_by_name(name, value):
    model = read_model(SHIPPED / "faces_eigen.npz")
    with pytest.raises(InputError, match=name):
        EigenModels(model._replace(info={**model.info, name: value}), PAPER)
