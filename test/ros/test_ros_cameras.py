"""`live`, and logpolar with the detector, behind cameras that are not ours."""

import math
import re
import shutil

import cv2
import pytest
from camera_messages import EVERY_ENCODING, camera_info, image_message
from graph import Graph
from rcl_interfaces.srv import GetParameters
from rig import FACE, OPTICAL, Camera, best, header, image, point, scene, stamp_of, table
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import Bool, String
from streams import PASSWORD, NetworkCamera

from lp_attention.retina.camera import Camera as Lens
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex
from lp_attention.ros import interface, messages
from lp_attention.ros.interface import Topic
from lp_attention.wire.metadata import Sampling


@pytest.fixture(scope="module")
def live(ros, tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("live")) as graph:
        graph.command("live")
        graph.camera = Camera(graph, None, reliable=False)
        graph.clouds = graph.record(interface.CANDIDATES)
        graph.commands = graph.record(interface.COMMANDS["trajectory"])
        yield graph


def face_in(graph, message):
    """The face that is found in a frame which has not been sent before."""
    graph.camera.message, graph.camera.stamps = message, []

    def found():
        fresh = graph.clouds and stamp_of(graph.clouds[-1]) in graph.camera.stamps
        return fresh and (face := best(graph.clouds[-1])) is not None and [face]

    return graph.wait(found)[0]


def test_every_encoding_from_a_best_effort_camera_gives_the_same_face(live, portrait):
    frame = scene(portrait)[120:360, 160:480]
    # The box of a new face takes a few looks to settle.
    *_, reference = [face_in(live, image(image_message(frame, "bgr8"))) for _ in range(5)]
    assert (reference["u"], reference["v"]) == pytest.approx((160, 120), abs=12)
    for encoding in EVERY_ENCODING:
        face = face_in(live, image(image_message(frame, encoding, padding=8)))
        apart = math.dist((face["u"], face["v"]), (reference["u"], reference["v"]))
        assert apart < 0.12 * reference["size"], encoding


def test_the_resolution_may_change_and_camera_info_may_come_late(live, portrait):
    before = face_in(live, image(image_message(scene(portrait), "rgb8")))
    assert (before["u"], before["v"]) == pytest.approx(FACE, abs=12)
    focal = 320 / math.tan(math.radians(35))
    k = camera_info(k=(2 * focal, 2 * focal, 320, 240)).k.tolist()
    live.publisher(interface.CAMERA_INFO).publish(CameraInfo(width=640, height=480, k=k))
    live.wait(lambda: live.values("logpolar").get("camera model") == "camera_info")
    after = face_in(live, live.camera.message)
    assert after["z"] * after["size"] == pytest.approx(2 * before["z"] * before["size"], rel=0.02)


def test_without_joint_states_the_head_is_not_moved_and_the_reason_is_given(live, portrait):
    face_in(live, image(image_message(scene(portrait)[120:360, 160:480], "bgr8")))
    live.wait(lambda: "No joint states" in live.says("gaze_controller"))
    assert f"Nobody publishes {live.namespace}/joint_states" in live.says("gaze_controller")
    assert not live.commands


def test_every_followed_face_is_in_every_cloud(live, portrait):
    frame = scene(portrait)[120:360, 80:560].copy()
    frame[:, :160] = frame[:, 320:] = frame[:, 160:320]
    live.camera.message = image(image_message(frame, "bgr8"))
    faces = live.record(interface.FACES)
    live.wait(lambda: faces and faces[-1].width == 3, lasting=0.5)
    live.clouds.clear()
    live.wait(lambda: len(live.clouds) >= 5)
    for cloud in live.clouds:
        points = table(cloud)
        assert {int(u // 160) for u in points["u"][points["score"] > 0.5]} == {0, 1, 2}


def test_of_two_cameras_one_is_used_until_it_stops_and_the_clash_is_named(live, portrait):
    face_in(live, image(image_message(scene(portrait)[120:360, 160:480], "bgr8")))
    other = Camera(live, image(image_message(portrait[-99:, :99], "bgr8")))
    other.before = lambda message: setattr(message.header, "frame_id", "rear")
    live.wait(lambda: re.search("'eye' .* is used, and not 'rear'", live.says("logpolar")))
    ours, live.camera.message = live.camera.message, None
    assert {cloud.header.frame_id for cloud in live.clouds} == {OPTICAL}
    live.wait(lambda: live.clouds[-1].header.frame_id == "rear")
    other.close()
    face_in(live, ours)


def test_a_depth_image_is_refused_by_name(live):
    live.camera.message.encoding = "16UC1"
    live.wait(lambda: "'16UC1' is a depth image" in live.says("logpolar"))


def test_a_remapped_compressed_camera_works(graph, portrait):
    message = CompressedImage(format="rgb8; mjpeg")
    message.data.frombytes(cv2.imencode(".jpg", scene(portrait))[1].tobytes())
    graph.camera = Camera(graph, None, interface.COMPRESSED._replace(name="usb/image/compressed"))
    graph.clouds = graph.record(interface.CANDIDATES)
    graph.start("live", {"image_transport": "compressed"}, "-r", "image_raw:=usb/image")
    face = face_in(graph, message)
    assert (face["u"], face["v"]) == pytest.approx(FACE, abs=12)


def test_without_gaze_the_fovea_is_central_until_it_is_sent_elsewhere(graph, portrait):
    graph.start("logpolar", {"camera.hfov_deg": 90})
    graph.start("detector")
    graph.camera, graph.clouds = Camera(graph, None), graph.record(interface.CANDIDATES)
    notes = graph.record(interface.SAMPLING)
    face = face_in(graph, image(image_message(scene(portrait), "bgr8")))
    assert (face["u"], face["v"]) == pytest.approx(FACE, abs=12)
    assert Sampling.read(graph.wait(lambda: notes)[-1].data).look[:2] == (320, 240)
    fovea = graph.publisher(interface.FOVEA)
    fovea.publish(point(graph, OPTICAL, 1, -0.5, 2))
    graph.wait(lambda: Sampling.read(notes[-1].data).look[:2] == pytest.approx((480, 160)))
    fovea.publish(point(graph, "nowhere", 1, 0, 0))
    graph.wait(lambda: "'nowhere' is refused" in graph.says("logpolar"))


def test_the_detector_recovers_from_images_that_came_without_their_notes(graph, portrait):
    """As when logpolar starts again, and its images are discovered before its notes."""
    grid, lens = Grid(), Lens.from_hfov(640, 480, 70)
    cortex = SampledCortex(scene(portrait), grid, lens, glance(lens, grid))
    graph.start("detector")
    clouds, notes = graph.record(interface.CANDIDATES), graph.publisher(interface.SAMPLING)
    images = graph.publisher(interface.CORTICAL)
    headers = [header(graph)]

    def send():
        images.publish(messages.image_message(cortex.pack(), headers[-1]))
        headers.append(header(graph))
        if noting:
            # A turn early, so that it is sure to precede its image.
            note = Sampling(messages.nanoseconds(headers[-1].stamp), grid, lens, cortex.look)
            notes.publish(String(data=note.text()))

    noting = False
    graph.node.create_timer(0.05, send)
    graph.wait(lambda: "without its cortical/info" in graph.says("detector"))
    noting = True
    graph.wait(lambda: clouds and best(clouds[-1]) is not None)


def test_a_rectified_topic_is_not_undistorted_again_and_may_be_infrared(graph, portrait):
    graph.start("live", {}, "-r", "image_raw:=ir/image_rect")
    graph.camera = Camera(graph, None, interface.IMAGE._replace(name="ir/image_rect"))
    graph.clouds = graph.record(interface.CANDIDATES)
    fields = camera_info(k=(400, 400, 320, 240), p=(500, 500, 320, 240))
    info = CameraInfo(width=640, height=480, k=fields.k.tolist(), p=fields.p.tolist(), d=[-0.3])
    graph.publisher(interface.CAMERA_INFO).publish(info)
    message = image(image_message(scene(portrait), "mono16", bits=10))
    message.encoding = "16UC1"
    face = face_in(graph, message)
    assert (face["u"], face["v"]) == pytest.approx(FACE, abs=12)
    graph.wait(lambda: graph.values("logpolar").get("camera model") == "camera_info's P")


def test_a_node_opens_a_camera_itself_hides_its_password_and_lets_go_in_a_pause(graph, portrait):
    with NetworkCamera(scene(portrait)) as camera:
        announced = graph.record(
            Topic("/parameter_events", "rcl_interfaces/msg/ParameterEvent", "")
        )
        graph.start("live", {"camera.source": camera.url, "head.command": "none"})
        faces = graph.record(interface.FACES)
        graph.wait(lambda: faces and faces[-1].width == 1)
        assert not graph.node.count_subscribers(f"{graph.namespace}/image_raw")
        frames = graph.record(interface.IMAGE)
        graph.wait(lambda: frames and stamp_of(frames[0]) in map(stamp_of, faces))
        camera.stop()
        graph.wait(lambda: "127.0.0.1" in graph.says("logpolar"))
        request = GetParameters.Request(names=["camera.source"])
        said = graph.says("logpolar"), graph.values("logpolar"), graph.log
        parameter = graph.call(GetParameters, "logpolar/get_parameters", request)
        assert PASSWORD not in f"{said} {parameter} {announced}"
        camera.start()
        graph.wait(lambda: graph.says("logpolar") == "running")
        graph.publisher(interface.PAUSED).publish(Bool(data=True))
        graph.wait(lambda: not camera.viewers, lasting=0.5)


@pytest.mark.parametrize("encoding", ["yuyv", "bayer_bggr8"])
def test_a_large_frame_that_is_converted_in_parts_gives_its_face(live, portrait, encoding):
    frame = cv2.resize(scene(portrait), (960, 720))
    *_, face = [face_in(live, image(image_message(frame, encoding))) for _ in range(3)]
    assert (face["u"] / 1.5, face["v"] / 1.5) == pytest.approx(FACE, abs=12)


def test_frames_come_through_shared_memory_only_from_a_camera_with_room_there(
    graph, live, one_face
):
    if live.wait(lambda: live.values("logpolar").get("transport")) != "UDP":
        pytest.skip("needs Fast DDS of Jazzy or later, and a large socket buffer")
    if shutil.disk_usage("/dev/shm").free < 2**28:
        pytest.skip("needs room in /dev/shm")
    graph.start("sim_head", one_face)
    graph.wait(lambda: graph.says("sim_head"))
    graph.start("logpolar")
    graph.wait(lambda: int(graph.values("logpolar").get("frames", 0)) > 5)
    assert graph.values("logpolar")["transport"] == "shared memory"
