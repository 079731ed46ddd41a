"""Three simulated people talk, and a fourth joins: ros2 launch lp_attention conversation.launch.py.

It takes the arguments of sim.launch.py, such as rviz:=true, photos:= and record:=.
"""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from lp_attention.ros.launching import Launch, simulator_arguments

HOUR_OF_TALK = {"sim.talk_time": 3600.0}


def generate_launch_description():
    return LaunchDescription([*simulator_arguments(), OpaqueFunction(function=nodes)])


def nodes(context):
    return Launch(context).simulation(HOUR_OF_TALK)
