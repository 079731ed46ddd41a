"""A simulated head among photos of people: ros2 launch lp_attention sim.launch.py rviz:=true.

Like the other launch files, it also takes namespace:=, params_file:=, rviz:=, separate:=
and managed:=.
"""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from lp_attention.ros.launching import Launch, simulator_arguments


def generate_launch_description():
    return LaunchDescription([*simulator_arguments(), OpaqueFunction(function=nodes)])


def nodes(context):
    return Launch(context).simulation()
