"""`live` is the same loop as `Attention`."""

import numpy as np
import pytest
from rig import table
from std_msgs.msg import Header

from lp_attention import Attention, Settings
from lp_attention.ros import interface
from lp_attention.ros.messages import image_message, time_message
from lp_attention.ros.runtime.inputs import message_type


def test_live_reports_the_faces_that_attention_does(graph, wall_with):
    attention = Attention(Settings().updated({"head.command": "none"}))
    graph.start("live", {"head.command": "none", "use_sim_time": True})
    clouds = graph.record(interface.FACES)
    clock, camera = map(graph.publisher, (interface.CLOCK, interface.IMAGE))
    graph.wait(lambda: graph.says("gaze_controller") and graph.says("logpolar"), lasting=0.5)
    for index in range(40):
        faces = [(200 + 5 * index, 200, 60), (900, 500 - 3 * index, 44), (600, 300, 90)]
        frame, stamp = wall_with(*faces[: 3 - (index > 25)]), 100 + index / 32
        graph.deliver(clock, message_type(interface.CLOCK)(clock=time_message(stamp)))
        camera.publish(image_message(frame, Header(stamp=time_message(stamp))))
        graph.wait(lambda index=index: len(clouds) > index)
        expected = [(f.id, f.x + f.width / 2, f.height) for f in attention.step(frame, stamp).faces]
        reported = table(clouds[-1])[["id", "u", "height"]].tolist()
        assert np.array(reported) == pytest.approx(np.array(expected), abs=0.01)
    assert len(expected) == 2
