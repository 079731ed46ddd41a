"""The measures of CPU time in `measure.py`, and the camera that they use."""

import itertools
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import camera_messages
import cv2
from footage import looped
from graph import ros_args
from rig import header, image
from sensor_msgs.msg import CompressedImage, JointState

from lp_attention.media.video_writer import VideoWriter
from lp_attention.retina.camera import Camera
from lp_attention.ros import interface
from lp_attention.ros.messages import camera_info_message
from lp_attention.ros.runtime import children

AS_A_DRIVER = ["env", "FASTDDS_BUILTIN_TRANSPORTS=DEFAULT"]
SIZES = (640, 480), (1280, 720), (1920, 1080)


def start(graph, name, parameters, prefix=()):
    command = [sys.executable, "-m", "lp_attention.ros", name]
    return graph.run(name, [*prefix, *command, *ros_args(graph.namespace, parameters, ())])


def cpu_seconds(process):
    """Of all its threads, those of DDS included."""
    tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9


class Driver:
    """A camera with its camera_info at 30 Hz, and joint states, as plain drivers send them."""

    def __init__(self, graph, pictures, encoding="rgb8", joint_rate=100):
        self._graph = graph
        topic = interface.COMPRESSED if encoding == "jpeg" else interface.IMAGE
        messages = [encoded(picture, encoding) for picture in pictures]
        self._messages = itertools.cycle(messages + messages[::-1])
        self._info = camera_info_message(Camera.from_hfov(*pictures[0].shape[1::-1], 70))
        self._joints = JointState(name=["head_pan_joint", "head_tilt_joint"], position=[0.0, 0.0])
        topics = topic, interface.CAMERA_INFO, interface.JOINT_STATES
        self._publishers = [graph.publisher(each, heard=False) for each in topics]
        self._timers = [graph.node.create_timer(1 / joint_rate, self._send_joints)]
        if encoding:
            self._timers.append(graph.node.create_timer(1 / 30, self._send_frame))

    def close(self):
        for timer in self._timers:
            self._graph.node.destroy_timer(timer)
        for publisher in self._publishers:
            self._graph.node.destroy_publisher(publisher)

    def _send_frame(self):
        message = next(self._messages)
        message.header = self._info.header = header(self._graph)
        self._publishers[0].publish(message)
        self._publishers[1].publish(self._info)

    def _send_joints(self):
        self._joints.header = header(self._graph)
        self._publishers[2].publish(self._joints)


def encoded(picture, encoding):
    if encoding != "jpeg":
        return image(camera_messages.image_message(picture, encoding or "mono8"))
    message = CompressedImage(format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
    )
    return message


def cost(graph, args, size, names=("live",), encoding="rgb8", joint_rate=100, **settings):
    """Print the CPU ms for each frame that is answered, of each process with all its threads."""
    pictures = list(itertools.islice(looped(args.footage, size), 30 if encoding else 1))
    driver = Driver(graph, pictures, encoding, joint_rate)
    settings = {"head.command": "none", **settings}
    settings["image_transport"] = "compressed" if encoding == "jpeg" else "raw"
    started = {name: start(graph, name, settings) for name in names}
    answers = []
    listeners = [graph.subscribe(interface.FACES, answers.append, raw=True)]
    if "view" in names:
        listeners.append(graph.subscribe(interface.VIEW, len, raw=True))
    graph.wait(lambda: len(answers) > 45)
    before = {name: cpu_seconds(process) for name, process in started.items()}
    answers.clear()
    graph.spin(args.seconds)
    costs = [
        f"{n} {1e3 * (cpu_seconds(p) - before[n]) / len(answers):.2f}" for n, p in started.items()
    ]
    print(
        f"{size[0]}x{size[1]} {encoding or 'opened in the process'}, joints at {joint_rate} Hz: "
        f"{', '.join(costs)} ms; {len(answers) / args.seconds:.1f} Hz",
        flush=True,
    )
    driver.close()
    for listener in listeners:
        graph.node.destroy_subscription(listener)
    children.stop(started.values())


def nodes(graph, scene, args):
    """CPU a frame of `live`, the view and the three separate nodes, on small and large frames."""
    for size in SIZES:
        for names in (["live", "view"], interface.PIPELINE):
            cost(graph, args, size, names)


def encodings(graph, scene, args):
    """CPU a frame of `live` for each kind of camera of one --size."""
    for encoding in ("rgb8", "yuyv", "nv12", "bayer_rggb8", "jpeg"):
        cost(graph, args, tuple(args.size), encoding=encoding)
    with tempfile.TemporaryDirectory() as folder:
        # Motion JPEG, as a webcam sends it.
        with VideoWriter(Path(folder, "camera.avi"), 30) as video:
            for picture in itertools.islice(looped(args.footage, tuple(args.size)), 60):
                video.write(picture)
        cost(graph, args, args.size, encoding="", **{"camera.source": f"{folder}/camera.avi"})


def joints(graph, scene, args):
    """CPU a frame of `live` as joint states come faster."""
    for rate in (30, 100, 500, 1000):
        cost(graph, args, tuple(args.size), joint_rate=rate)
