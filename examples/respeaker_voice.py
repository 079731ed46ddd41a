"""Feeds `voice` from respeaker_ros2, which publishes its direction and its speech flag on change.

python3 respeaker_voice.py --ros-args -p frame:=respeaker_base
"""

import math
from contextlib import suppress

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, Int32


class Bridge(Node):
    def __init__(self):
        super().__init__("respeaker_voice")
        self.frame = self.declare_parameter("frame", "head_base_link").value
        self.degrees, self.speech = None, False
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Int32, "sound_direction", self.on_direction, latched)
        self.create_subscription(Bool, "is_speeching", self.on_speech, latched)
        self.voice = self.create_publisher(PoseStamped, "voice", 10)
        self.create_timer(0.1, self.repeat)

    def on_direction(self, message):
        self.degrees = message.data

    def on_speech(self, message):
        self.speech = message.data

    def repeat(self):
        if self.speech and self.degrees is not None:
            pose, half = PoseStamped(), math.radians(self.degrees) / 2
            pose.header.frame_id = self.frame
            pose.pose.orientation.z, pose.pose.orientation.w = math.sin(half), math.cos(half)
            self.voice.publish(pose)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Bridge())
