"""What a node says when it cannot start, the files that it starts from, and the demo."""

import subprocess
import sys

import pytest
from PIL import Image
from rcl_interfaces.srv import GetParameters

FAULTS = [
    ("logpolar", {"mode": "stare"}, "one of social, track, scan, idle"),
    ("gaze_controller", {"head.max_sped": 1}, "Did you mean head.max_speed?"),
    ("logpolar", {"retina.rings": 10**6}, "at most 512"),
    ("detector", {"detector.model": __file__}, "test_ros_startup.py"),
    ("logpolar", {"topics.image": "no spaces"}, "no spaces"),
    ("bag_player", {"bag.path": "rtsp:/admin:secret@camera"}, "rtsp:/***@camera"),
    ("bag_player", {"bag.path": "missing.bag"}, "missing.bag"),
]


@pytest.mark.parametrize(("executable", "parameters", "cause"), FAULTS)
def test_a_bad_parameter_gets_one_line_and_status_1(graph, executable, parameters, cause):
    graph.start(executable, parameters)
    assert graph.exit_status(executable) == 1
    (line,) = graph.log.splitlines()
    assert cause in line


def test_a_parameter_file_from_windows_with_integers_and_sections_works(graph, tmp_path):
    text = f"""
{graph.namespace}/gaze_controller:
  ros__parameters:
    head: {{tilt_limits: [0, 0.5], max_speed: 1, pan_joint: "1e3"}}
another_node:
  ros__parameters: {{unrelated: 1}}
"""
    path = tmp_path / "tête.yaml"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    graph.start("gaze_controller", {"head.pan_limits": [-1, 0.5]}, "--params-file", str(path))
    names = ["head.tilt_limits", "head.pan_limits", "head.max_speed", "head.pan_joint"]
    request = GetParameters.Request(names=names)
    tilt, pan, speed, joint = graph.call(
        GetParameters, "gaze_controller/get_parameters", request
    ).values
    assert [*tilt.double_array_value, *pan.double_array_value] == [0, 0.5, -1, 0.5]
    assert (speed.double_value, joint.string_value) == (1, "1e3")


def test_the_demo_writes_an_animation_and_a_summary(ros, one_face, tmp_path):
    output, small = tmp_path / "demo.gif", ["-p", "sim.width:=640", "-p", "sim.height:=360"]
    command = ["demo", "--seconds", "2", "--output", str(output), "--ros-args", *small]
    done = subprocess.run(
        [sys.executable, "-m", "lp_attention", *command], capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0 and "the head looked at" in done.stdout, done.stderr
    with Image.open(output) as animation:
        assert animation.n_frames > 3 and animation.width > 4 * animation.height
