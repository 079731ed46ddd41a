"""What a behaviour is built on: events, attend, tracks, point_head, crops, depth and ROS4HRI."""

import cmath
import json
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from camera_messages import image_message
from graph import Graph, ros_args
from rclpy.action import ActionClient
from rig import FACE, OPTICAL, Camera, Head, cloud, image, point, scene, table
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image

from lp_attention import Camera as CameraModel
from lp_attention.detection.candidates import Eyes
from lp_attention.media.images import read_image
from lp_attention.people.face import Face
from lp_attention.retina.encodings import Decoder, Frame
from lp_attention.ros import interface
from lp_attention.ros.gaze.crops import aligned
from lp_attention.ros.messages import camera_info_message
from lp_attention.ros.runtime.inputs import message_type

BASE, NODE = "head_base_link", "gaze_controller"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def start_example(graph, name, *words):
    arguments = ros_args(graph.namespace, {}, ())
    graph.run(name, [sys.executable, str(EXAMPLES / f"{name}.py"), *map(str, words), *arguments])


@pytest.fixture(scope="module")
def fixed(ros, portrait, tmp_path_factory):
    """`live` behind a fixed camera that sees one face."""
    with Graph(tmp_path_factory.mktemp("fixed")) as graph:
        moved = "-r", f"{interface.HRI_TRACKED.name}:=humans/faces/tracked", "-r", "/tf:=tf"
        graph.start("live", {"head.command": "none", "gaze.hidden_time": 2.0}, *moved)
        graph.frame = image(image_message(scene(portrait), "rgb8"))
        graph.camera = Camera(graph, graph.frame)
        yield graph
        assert "unexpected" not in graph.log, graph.log


def test_a_crop_has_the_cameras_own_pixels(fixed, portrait):
    crops = fixed.record(interface.FACE_CROPS)
    crop = fixed.wait(lambda: crops)[-1]
    pixels, frame = Decoder().decode(crop).bgr(), scene(portrait)
    assert crop.header.frame_id.startswith("face_f0") and 70 < crop.width < 120
    corners = np.argwhere((frame[150:240, 240:320] == pixels[0, 0]).all(axis=2)) + np.array(
        [150, 240]
    )
    assert any(
        np.array_equal(frame[y : y + crop.height, x : x + crop.width], pixels) for y, x in corners
    )


def test_ros4hri_gets_each_faces_box_picture_and_frame(fixed):
    pytest.importorskip("hri_msgs"), pytest.importorskip("tf2_msgs")
    lists = fixed.record(interface.HRI_TRACKED._replace(name="humans/faces/tracked"))
    (name,) = fixed.wait(lambda: lists and lists[-1].ids)
    rois, crops = (
        fixed.record(topic._replace(name=topic.name[1:].replace("ID", name)))
        for topic in (interface.HRI_ROI, interface.HRI_CROPPED)
    )
    frames = fixed.record(interface.TF._replace(name="tf"))
    fixed.wait(lambda: rois and crops and frames)
    roi, (face, gaze) = rois[-1], frames[-1].transforms
    assert ((roi.xmin + roi.xmax) * 320, (roi.ymin + roi.ymax) * 240) == pytest.approx(FACE, abs=12)
    assert (crops[-1].width, crops[-1].height, crops[-1].encoding) == (128, 128, "bgr8")
    assert (face.header.frame_id, face.child_frame_id) == (OPTICAL, f"face_{name}")
    assert (gaze.header.frame_id, gaze.child_frame_id) == (f"face_{name}", f"gaze_{name}")
    turn, then = (
        Rotation.from_quat([q.x, q.y, q.z, q.w])
        for q in (face.transform.rotation, gaze.transform.rotation)
    )
    assert turn.apply((1, 0, 0))[2] < -0.85 and turn.apply((0, 0, 1))[1] < -0.85
    assert then.apply([(0, 0, 1), (0, 1, 0)]) == pytest.approx(np.array([(1, 0, 0), (0, 0, -1)]))


def test_ros4hri_gets_the_pupils_and_a_face_with_level_eyes(fixed, portrait):
    pytest.importorskip("hri_msgs")
    lists = fixed.record(interface.HRI_TRACKED._replace(name="humans/faces/tracked"))
    (name,) = fixed.wait(lambda: lists and lists[-1].ids)
    marks, pictures = (
        fixed.record(topic._replace(name=topic.name[1:].replace("ID", name)))
        for topic in (interface.HRI_LANDMARKS, interface.HRI_ALIGNED)
    )
    fixed.wait(lambda: marks and pictures)
    found = {i: (640 * p.x, 480 * p.y) for i, p in enumerate(marks[-1].landmarks) if p.c}
    assert found == {
        marks[-1].RIGHT_PUPIL: pytest.approx((299, 221), abs=5),
        marks[-1].LEFT_PUPIL: pytest.approx((342, 224), abs=5),
    }
    assert (pictures[-1].width, pictures[-1].height, pictures[-1].encoding) == (128, 128, "bgr8")


@pytest.mark.parametrize(("roll", "tilt"), [(0, 0.3), (math.pi / 2, -0.3)])
def test_an_aligned_face_is_upright_with_its_eyes_level(roll, tilt):
    frame, turn = np.zeros((200, 200, 3), np.uint8), cmath.exp(1j * (roll + tilt))
    places = [100 + 100j + turn * offset for offset in (-20 - 10j, 20 - 10j)]
    for channel, place in enumerate(places):
        frame[round(place.imag), round(place.real), channel] = 255
    eyes = Eyes(*((place.real, place.imag) for place in places), 0.0)
    camera = CameraModel.from_hfov(200, 200, 70, roll=roll)
    level = aligned(Face(1, 60, 60, 80, 80, 1.0, eyes), Frame(frame), camera)
    found = [divmod(level[..., channel].argmax(), 80) for channel in (0, 1)]
    assert np.abs(np.subtract(found, [(30, 20), (30, 60)])).max() <= 1


def test_the_example_with_cv_bridge_saves_the_face(fixed, tmp_path):
    pytest.importorskip("cv_bridge")
    start_example(fixed, "save_faces", tmp_path)
    fixed.wait(lambda: "Saved" in fixed.log)
    (path,) = tmp_path.glob("*_face_f0*.png")
    blue, _, red = read_image(path).mean(axis=(0, 1))
    assert red > blue + 20


def test_depth_in_the_wrong_unit_is_named_and_the_face_stays(fixed):
    depth = Image(width=32, height=24, step=128, encoding="32FC1")
    depth.data.frombytes(np.full((24, 32), 1100, "<f4").tobytes())
    sensor, faces = Camera(fixed, depth, interface.DEPTH), fixed.record(interface.FACES)
    fixed.wait(lambda: "depth image is ignored" in fixed.says(NODE) and faces)
    sensor.close()
    assert faces[-1].width == 1


def test_tracks_name_each_person_and_depth_gives_their_range(fixed):
    pytest.importorskip("vision_msgs")
    depth = Image(width=320, height=240, step=640, encoding="16UC1")
    depth.data.frombytes(np.full((240, 320), 1100, "<u2").tobytes())
    tracks, publisher = fixed.record(interface.TRACKS), fixed.publisher(interface.DEPTH)

    def publish_depth(frame):
        depth.header = frame.header
        publisher.publish(depth)

    def measured():
        found = tracks[-1].detections if tracks else []
        return [each for each in found if abs(each.bbox.center.position.x - 1.1) < 0.02]

    # Its stamp is that of the next frame, as a camera's two images share one.
    fixed.camera.before = publish_depth
    (track,) = fixed.wait(measured)
    fixed.camera.before = None
    assert int(track.id) > 0 and tracks[-1].header.frame_id == BASE
    assert [each.hypothesis.class_id for each in track.results] == [
        "person",
        "in_view",
        "facing",
        "attended",
    ]


def test_the_greeter_greets_once_and_a_stopped_camera_ends_the_visit(fixed):
    start_example(fixed, "greeter")
    events, people = fixed.record(interface.EVENTS), fixed.record(interface.PEOPLE)
    said = fixed.record(interface.EVENTS._replace(name="say"))
    fixed.wait(lambda: people and table(people[-1])["in_view"].any())
    fixed.wait(lambda: fixed.node.count_subscribers(fixed.namespace + "/events") == 2, lasting=1.5)
    # The first arrival may have come before or after anyone listened.
    events.clear()
    said.clear()
    fixed.camera.message = None
    fixed.wait(lambda: events and not people[-1].width)
    assert not table(people[-2])["in_view"].any()
    fixed.camera.message = fixed.frame
    fixed.wait(lambda: said, lasting=1)
    left, arrived = (
        e for e in map(json.loads, (m.data for m in events)) if e["event"] in ("left", "arrived")
    )
    assert (left["event"], arrived["event"], set(arrived)) == (
        "left",
        "arrived",
        {"event", "id", "stamp"},
    )
    assert [each.data for each in said] == [f"Welcome, visitor {arrived['id']}!"]


def test_another_detector_needs_only_pixels_and_a_camera_info(graph):
    graph.start(NODE, {"head.command": "none"})
    faces, people = graph.record(interface.FACES), graph.record(interface.PEOPLE)
    Camera(graph, camera_info_message(CameraModel.from_hfov(640, 480, 90)), interface.CAMERA_INFO)
    Camera(graph, cloud(graph, [(0, 0, 0, 325, 240, 40, 0.9)]), interface.CANDIDATES)
    graph.wait(lambda: faces and faces[-1].width and people and people[-1].width)
    assert table(faces[-1])[["u", "v", "size"]].tolist()[0] == pytest.approx(
        (325, 240, 40), abs=0.1
    )
    assert table(people[-1])["x"][0] == pytest.approx(320 * 0.18 / 40, rel=0.02)


def test_the_example_of_another_detector_turns_the_head(graph, one_face, shared_data):
    errors = graph.record(interface.AIM_ERRORS)
    graph.start("sim_head", {**one_face, "sim.width": 320, "sim.height": 192})
    graph.start(NODE, {"mode": "track", "head.joint_timeout": 30})
    start_example(graph, "other_detector", shared_data / "peers" / "yunet_s_320_320.onnx")
    graph.wait(lambda: errors and errors[-1].data[0] < 3, lasting=0.5)


def test_point_head_reports_succeeds_fails_and_is_cancelled(graph):
    pytest.importorskip("control_msgs")
    graph.start(NODE, {"mode": "idle", "head.joint_timeout": 30})
    head, kind, errors = Head(graph), message_type(interface.POINT_HEAD), []
    client = ActionClient(graph.node, kind, f"{NODE}/point_head")
    graph.wait(lambda: client.server_is_ready() and "No candidates" in graph.says(NODE), lasting=1)

    def send(x, y, frame=BASE, **wishes):
        goal = kind.Goal(target=point(graph, frame, x, y, 0), **wishes)
        sent = client.send_goal_async(
            goal, lambda m: errors.append(m.feedback.pointing_angle_error)
        )
        graph.wait(sent.done)
        return sent.result()

    def status(handle):
        result = handle.get_result_async()
        graph.wait(result.done)
        return result.result().status

    assert status(send(1, 1)) == GoalStatus.STATUS_SUCCEEDED
    assert head.near(math.pi / 4, 0) and max(errors) > 0.3 and min(errors) < 0.1
    assert status(send(-1, 0.1)) == GoalStatus.STATUS_ABORTED and head.near(math.pi / 4, 0)
    graph.wait(lambda: "100° beyond the head's limits" in graph.says(NODE))
    assert status(send(1, 0, "moon")) == GoalStatus.STATUS_ABORTED
    replaced, slow = send(1, -1, max_velocity=0.1), send(1, -2, max_velocity=0.1)
    assert status(replaced) == GoalStatus.STATUS_ABORTED
    graph.wait(lambda: head.time_left > 10)
    slow.cancel_goal_async()
    assert status(slow) == GoalStatus.STATUS_CANCELED
    graph.wait(lambda: not head.time_left)
    assert head.position[0] > 0
    client.destroy()
