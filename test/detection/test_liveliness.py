"""A picture is told from a living face, also by a turning and noisy camera."""

import cv2
import numpy as np
import pytest

from lp_attention.detection.liveliness import Liveliness
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot
from lp_attention.retina.sampling import SampledCortex
from lp_attention.sim.photos import cut_portrait
from lp_attention.sim.scene import Actor, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Shot, Simulator


def turning(still, pixels):
    """A film in which the middle of the face shifts against its outline, as in a slight turn."""
    y, x = np.indices(still.picture.shape[:2], np.float32)
    bulge = np.exp(-((x - still.u) ** 2 + (y - still.v) ** 2) / (0.35 * still.width) ** 2)
    frames = (
        cv2.remap(still.picture, np.float32(x + shift * bulge), y, cv2.INTER_LINEAR)
        for shift in np.linspace(-pixels, pixels, 30)
    )
    return still._replace(film=tuple(still._replace(picture=each) for each in frames))


@pytest.mark.parametrize(
    ("alive", "distance", "noise"),
    [(False, 1.2, 2), (False, 2.5, 5), (False, 5, 2), (True, 1.2, 2), (True, 2.5, 5)],
)
def test_only_a_living_face_changes(portrait, alive, distance, noise):
    still = cut_portrait(portrait, 224, 120, 92, 116)
    scene = Scene([Actor(standing(0, distance), turning(still, 5) if alive else still)])
    simulator = Simulator(SimSettings(noise=noise), scene=scene)
    rng, liveliness, changes = np.random.default_rng(0), Liveliness(), []
    for index in range(10):
        simulator.head.move_to((0.3 * (index % 3 - 1), 0.0))
        simulator.advance(time := 0.45 * (index + 1))
        shot = Shot(time, time, simulator.pose(time), (0.0, 0.0))
        face = simulator.truth(shot)[0]
        spot = Spot(*rng.normal((face.u, face.v, 1.12 * face.width), 0.04 * face.width), 1)
        frame = cv2.convertScaleAbs(simulator.render(shot), alpha=rng.uniform(0.7, 1))
        cortex = SampledCortex(frame, Grid(), simulator.camera, Look(0, 0, 2, (spot,)))
        changes.append(liveliness.change(cortex, spot, cortex.spots[0]))
    assert changes[0] == 0 and (np.median(changes[1:]) > 1) == alive
