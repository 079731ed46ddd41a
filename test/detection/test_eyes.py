import cv2
import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate
from lp_attention.detection.eyes import EyeFinder
from lp_attention.evaluation.experiments.eye_finding import eye_error
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import PackedCortex
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.eye_data import read_portraits, shipped_split
from lp_attention.training.eyes import fixate

FACE = Candidate(224, 120, 92, 116, 1.0)
EYES = np.array([(204.0, 101.5), (247.0, 104.0)])


def find(frame, face=FACE, pitch=1.6, roll=0.0):
    camera = Camera.from_hfov(*frame.shape[1::-1], 40, roll=roll)
    look = Look(face.u, face.v, pitch)
    packed = SampledCortex(frame, Grid(), camera, look).pack()
    return EyeFinder().find(PackedCortex(packed, Grid(), camera, look), face)


@pytest.mark.parametrize(("du", "dv"), [(0, 0), (8, -6), (-8, 6)])
@pytest.mark.parametrize("pitch", [0.8, 1.6])
def test_the_eyes_are_found_from_the_cortical_image_though_the_box_is_off(portrait, du, dv, pitch):
    eyes = find(portrait, FACE._replace(u=FACE.u + du, v=FACE.v + dv), pitch)
    assert eye_error(eyes, EYES) < 0.1
    assert eyes.occluded < 0.15


def test_left_and_right_are_those_of_the_upright_face_with_a_sideways_camera(portrait):
    turned = cv2.rotate(portrait, cv2.ROTATE_90_CLOCKWISE)
    face = Candidate(512 - FACE.v, FACE.u, FACE.height, FACE.width, 1.0)
    truth = np.column_stack([512 - EYES[:, 1], EYES[:, 0]])
    assert eye_error(find(turned, face, roll=np.pi / 2), truth) < 0.1


def test_the_ownership_map_shows_which_eye_is_behind_bars(portrait):
    barred = portrait.copy()
    barred[80:125, 234:238] = barred[80:125, 254:258] = 0
    eyes = find(barred)
    left, right = np.hsplit(eyes.ownership, 2)
    assert np.hypot(*(eyes.left - EYES[0])) < 4
    assert right.mean() < left.mean() - 0.1
    assert eyes.occluded > find(portrait).occluded + 0.05


def test_no_eyes_are_reported_behind_a_blindfold_or_in_too_few_cells(portrait):
    blindfolded = portrait.copy()
    blindfolded[65:140, 170:280] = 40
    assert find(blindfolded) is None
    assert find(portrait, pitch=5.0) is None


def test_both_eyes_are_found_in_most_unseen_faces(shared_data):
    rng, finder = np.random.default_rng(0), EyeFinder()
    fixations = [fixate(p, rng) for p in shipped_split(read_portraits(shared_data / "eyes"))[1]]
    errors = [eye_error(finder.find(f.cortex, f.face), f.eyes) for f in fixations]
    assert np.mean(np.less(errors, 0.25)) > 0.9


def test_a_lone_eye_counts_at_its_usual_place_but_not_in_the_middle_of_the_face(portrait):
    portrait = portrait.copy()
    portrait[80:125, 226:275] = portrait[130, 200]
    assert np.hypot(*(find(portrait).left - EYES[0])) < 4
    assert find(portrait, FACE._replace(u=213)) is None
