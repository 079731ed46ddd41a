"""Greets each visitor once, and keeps the head on them while it does."""

import json
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String, UInt32


class Greeter(Node):
    def __init__(self):
        super().__init__("greeter")
        self.say = self.create_publisher(String, "say", 10)
        self.attend = self.create_publisher(UInt32, "attend", 10)
        self.done = self.create_timer(3.0, lambda: self.attend.publish(UInt32(data=0)))
        self.create_subscription(String, "events", self.on_event, 100)

    def on_event(self, message):
        event = json.loads(message.data)
        if event["event"] == "arrived":
            self.attend.publish(UInt32(data=event["id"]))
            self.done.reset()
            self.say.publish(String(data=f"Welcome, visitor {event['id']}!"))


rclpy.init()
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(Greeter())
