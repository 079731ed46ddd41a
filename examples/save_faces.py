"""Saves one picture of each person, read from `faces/cropped` with cv_bridge.

python3 save_faces.py FOLDER [--ros-args -r __ns:=/lp_sim]
"""

import sys
from contextlib import suppress
from pathlib import Path

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import Image


class FaceSaver(Node):
    def __init__(self, folder):
        super().__init__("save_faces")
        self.folder, self.bridge, self.saved = folder, CvBridge(), set()
        self.create_subscription(Image, "faces/cropped", self.on_face, 10)

    def on_face(self, message):
        name = message.header.frame_id  # face_f00003 for id 3
        if name not in self.saved:
            self.saved.add(name)
            face = self.bridge.imgmsg_to_cv2(message, desired_encoding="bgr8")
            # Ids start at 1 again in every run, so the time is in the name too.
            path = self.folder / f"{message.header.stamp.sec}_{name}.png"
            path.write_bytes(cv2.imencode(".png", face)[1].tobytes())
            self.get_logger().info(f"Saved {path}")


if len(words := remove_ros_args()) != 2:
    sys.exit(__doc__)
Path(words[1]).mkdir(parents=True, exist_ok=True)
rclpy.init()
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(FaceSaver(Path(words[1])))
