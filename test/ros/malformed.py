"""Messages that no working driver would send."""

import json
import math

import numpy as np
from rclpy.serialization import serialize_message
from rig import JOINTS, cloud, header
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String

from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.ros import interface
from lp_attention.wire.metadata import Sampling

WILD = (math.nan, math.inf, -math.inf, 1e30, -1e30)
TOPICS = (
    interface.IMAGE,
    interface.CORTICAL,
    interface.SAMPLING,
    interface.CANDIDATES,
    interface.CONTEXT,
    interface.PLAN,
    interface.JOINT_STATES,
)


def flood(graph, count):
    """Send `count` of them, over all the inputs."""
    rng = np.random.default_rng(0)
    publishers = {topic: graph.publisher(topic) for topic in TOPICS}
    for _ in range(math.ceil(count / len(TOPICS))):
        cortical = _image(graph, rng)
        messages = {
            interface.IMAGE: _image(graph, rng),
            interface.SAMPLING: _note(rng, cortical.header.stamp),
            interface.CORTICAL: cortical,
            interface.CANDIDATES: _cloud(graph, rng),
            interface.CONTEXT: _note(rng, cortical.header.stamp, intact=False),
            interface.PLAN: _note(rng, cortical.header.stamp),
            interface.JOINT_STATES: _joints(graph, rng),
        }
        for topic, message in messages.items():
            publishers[topic].publish(_not_utf8(message) if rng.random() < 0.05 else message)
        graph.spin(0.01)
    for publisher in publishers.values():
        graph.node.destroy_publisher(publisher)


def _not_utf8(message):
    """The message as bytes, with text in it that Python cannot decode."""
    if isinstance(message, String):
        message.data = "@@@@"
    else:
        message.header.frame_id = "@@@@"
    return serialize_message(message).replace(b"@@@@", b"\xff\xfe\xc3(", 1)


def _pick(rng, *options):
    return options[rng.integers(len(options))]


def _image(graph, rng):
    message = Image(header=header(graph), step=_pick(rng, 0, 1, 192, 2**32 - 1))
    message.width, message.height = _pick(
        rng, (0, 0), (64, 48), (63, 47), (10**5, 10**5), (1, 2**31)
    )
    message.encoding = _pick(
        rng, "", "bgr8", "mono8", "32FC1", "nv21", "yuv422", "bayer_rggb16", "é"
    )
    message.data.frombytes(rng.bytes(_pick(rng, 0, 1, 1000)))
    return message


def _note(rng, stamp, intact=True):
    camera = Camera.from_hfov(640, 480, 70)
    text = Sampling(stamp.sec * 10**9 + stamp.nanosec, Grid(), camera, Look(1, 2, 3)).text()
    note = json.loads(text)
    part = _pick(rng, "grid", "camera", "look")
    note[part][_pick(rng, *note[part])] = _pick(rng, *WILD, None, "", [[]], {}, -1, 10**400)
    damaged = "", "[]", "{", "[" * 5000, '{"format": 2}', json.dumps(note), json.dumps(note)
    return String(data=_pick(rng, *damaged, *[text] * intact))


def _cloud(graph, rng):
    row = [0.0, 0.0, 1.0, 320.0, 240.0, 80.0, 0.99]
    row[rng.integers(7)] = _pick(rng, *WILD)
    message = cloud(graph, [row])
    fault = rng.integers(6)
    if fault == 0:
        message.width = _pick(rng, 2, 10**9)
    elif fault == 1:
        message.fields.pop(rng.integers(7))
    elif fault == 2:
        message.fields[rng.integers(7)].offset = _pick(rng, 27, 2**32 - 1)
    elif fault == 3:
        message.point_step = _pick(rng, 0, 3, 2**32 - 1)
    return message


def _joints(graph, rng):
    names = _pick(rng, JOINTS, JOINTS, JOINTS[:1] * 2, [])
    values = [_pick(rng, *WILD, 1000.0) for _ in range(rng.integers(4))]
    return JointState(header=header(graph), name=names, position=values)
