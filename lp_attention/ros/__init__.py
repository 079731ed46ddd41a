"""The ROS 2 nodes. No other subpackage imports ROS."""
