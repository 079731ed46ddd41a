"""Feeds gaze_controller from another detector: here, OpenCV's YuNet on the whole frame.

python3 other_detector.py face_detection_yunet.onnx --ros-args -r image_raw:=/camera/image_raw
"""

import math
import sys
from contextlib import suppress

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, PointCloud2, PointField

from lp_attention.retina.encodings import Decoder

NAMES = ("x", "y", "z", "u", "v", "size", "score")
FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate(NAMES)
]


class OtherDetector(Node):
    def __init__(self, model):
        super().__init__("other_detector")
        self.network = cv2.FaceDetectorYN.create(model, "", (320, 320), 0.6)
        self.decoder = Decoder()
        self.candidates = self.create_publisher(PointCloud2, "candidates", 10)
        self.create_subscription(Image, "image_raw", self.on_image, qos_profile_sensor_data)

    def on_image(self, image):
        self.network.setInputSize((image.width, image.height))
        _, found = self.network.detect(self.decoder.decode(image).bgr())
        # With x y z at zero, gaze_controller works them out from camera_info.
        points = [
            (0, 0, 0, left + width / 2, top + height / 2, math.sqrt(width * height), score)
            for left, top, width, height, *_, score in ([] if found is None else found)
        ]
        # One cloud for every frame, even an empty one, under the frame's own header.
        cloud = PointCloud2(header=image.header, fields=FIELDS, height=1, width=len(points))
        cloud.point_step, cloud.row_step = 4 * len(NAMES), 4 * len(NAMES) * len(points)
        cloud.data.frombytes(np.array(points, "<f4").tobytes())
        self.candidates.publish(cloud)


rclpy.init()
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(OtherDetector(sys.argv[1]))
