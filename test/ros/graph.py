"""A private corner of a real ROS 2 graph: our nodes as processes, and one node to watch them.

A loaded machine must only make a test slower. So a test waits for states that last, since one that
passes may be over before discovery is, and spends a fixed time only to see that nothing happens.
"""

import fcntl
import itertools
import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import NodeNameNonExistentError
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from lp_attention.ros import interface
from lp_attention.ros.messages import nanoseconds
from lp_attention.ros.runtime import children
from lp_attention.ros.runtime.inputs import message_type, qos
from lp_attention.ros.runtime.transport import large_frame_profile

PATIENCE = 40.0
_STALL = 0.1
_HOME = TemporaryDirectory()
_numbers = itertools.count()


def start_ros(discovery_range="LOCALHOST"):
    """Confine this process and its children to one machine and a domain of their own."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery_range
    if os.environ.get("ROS_DISTRO") == "humble" and discovery_range == "LOCALHOST":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 70)
    os.environ["ROS_HOME"] = _HOME.name
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)


def plain_room(folder):
    """A folder of wallpaper that has detail to follow, and nothing like a face."""
    rng, wall = np.random.default_rng(0), np.full((600, 800, 3), 150, np.uint8)
    for x, y, shade in rng.integers(0, (800, 600, 90), (1500, 3)).tolist():
        cv2.rectangle(wall, (x, y), (x + 9, y + 9), (110 + shade, 120 + shade // 2, 110), -1)
    folder.mkdir(exist_ok=True)
    cv2.imwrite(str(folder / "wall.png"), wall)
    return str(folder)


def ros_args(namespace, parameters, extra):
    words = ["--ros-args", "-r", f"__ns:={namespace}", *extra]
    for name, value in parameters.items():
        words += ["-p", f"{name}:={json.dumps(value)}"]
    return words


class Graph:
    """One namespace. Use it in `with`, which stops what was started."""

    def __init__(self, folder, *, tuned=True):
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        with large_frame_profile(folder, sends_frames=False) if tuned else nullcontext():
            self.node = rclpy.create_node(
                "probe", namespace=self.namespace, start_parameter_services=False
            )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.processes = {}
        self._log = folder / f"{self.namespace[1:]}.log"
        self._statuses, self._forgotten = {}, 0
        self.subscribe(interface.DIAGNOSTICS, self._on_diagnostics)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        children.stop(self.processes.values())
        self.executor.shutdown()
        self.node.destroy_node()

    def start(self, executable, parameters=None, *extra):
        """One of our executables."""
        arguments = ros_args(self.namespace, parameters or {}, extra)
        return self.run(
            executable, [sys.executable, "-m", "lp_attention.ros", executable, *arguments]
        )

    def command(self, *words, parameters=None, extra=()):
        """An `lp_attention` command."""
        arguments = [*map(str, words), *ros_args(self.namespace, parameters or {}, extra)]
        return self.run(words[0], [sys.executable, "-m", "lp_attention", *arguments])

    def run(self, name, command):
        with self._log.open("ab") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)
        return self.processes[name]

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def subscribe(self, topic, callback, *, depth=200, **options):
        profile = qos(depth, latched=topic.latched)
        return self.node.create_subscription(
            message_type(topic), topic.name, callback, profile, **options
        )

    def record(self, topic):
        """A list that fills with a topic's messages while we wait."""
        messages = []
        self.subscribe(topic, messages.append)
        return messages

    def publisher(self, topic, *, reliable=True, heard=True):
        """With `heard`, it has a subscriber by the time that it is returned."""
        profile = qos(1 if topic.latched else 50, reliable=reliable, latched=topic.latched)
        publisher = self.node.create_publisher(message_type(topic), topic.name, profile)
        if heard:
            self.wait(publisher.get_subscription_count)
        return publisher

    def deliver(self, publisher, message):
        """Publish, and wait until every subscriber has the message in its queue."""
        publisher.publish(message)
        self.wait(lambda: publisher.wait_for_all_acked(Duration()))

    def wait(self, condition, *, lasting=0.0):
        """Until a condition has been seen to hold for `lasting` seconds. Returns its value."""
        deadline, held = time.monotonic() + PATIENCE, 0.0
        while (now := time.monotonic()) < deadline:
            if (value := condition()) and held >= lasting:
                return value
            self.executor.spin_once(0.02)
            held = held + min(time.monotonic() - now, _STALL) if value else 0.0
        reports = {name: status.message for name, status in self._statuses.items()}
        raise AssertionError(f"It did not happen in {PATIENCE} s.\n{reports}\n{self.log}")

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(0.02)

    def exit_status(self, name):
        self.wait(lambda: self.processes[name].poll() is not None)
        return self.processes[name].returncode

    def kill(self, name):
        """As a crash would, but with no large shared-memory segment left behind."""
        process = self.processes[name]
        mapped = Path(f"/proc/{process.pid}/maps").read_text().split()
        process.kill()
        process.wait()
        self._forget_reports()
        for path in {Path(word) for word in mapped if word.startswith("/dev/shm/fast")}:
            # Only its owner holds a segment's lock.
            with suppress(OSError), path.with_name(f"{path.name}_el").open() as lock:
                if path.stat().st_size > 2**24:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()

    def call(self, kind, name, request=None):
        """An answer also shows that the node has discovered all our earlier subscriptions."""
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        answers = []

        def answered():
            # A server that has not yet discovered a new client loses its answer.
            if not answers or time.monotonic() - answers[-1][1] > 2:
                answers.append((client.call_async(request or kind.Request()), time.monotonic()))
            return next((future.result() for future, _ in answers if future.done()), None)

        answer = self.wait(answered)
        self.node.destroy_client(client)
        self._forget_reports()
        return answer

    def set_parameter(self, node, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def topics(self, node, *, subscribed=False):
        """The names and types of a node's topics, as far as they have been discovered."""
        look_up = self.node.get_publisher_names_and_types_by_node
        if subscribed:
            look_up = self.node.get_subscriber_names_and_types_by_node
        try:
            found = look_up(node, self.namespace)
        except NodeNameNonExistentError:
            return {}
        return {name.removeprefix(self.namespace + "/"): kinds[0] for name, kinds in found}

    def says(self, node):
        """The message of a node's last diagnostic status, unless a call or a kill came after it."""
        return self._statuses[node].message if node in self._statuses else ""

    def values(self, node):
        status = self._statuses.get(node)
        return {pair.key: pair.value for pair in status.values} if status else {}

    def _forget_reports(self):
        self._statuses, self._forgotten = {}, self.node.get_clock().now().nanoseconds

    def _on_diagnostics(self, message):
        if nanoseconds(message.header.stamp) < self._forgotten:
            return
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if "/" + namespace == self.namespace:
                self._statuses[name] = status
