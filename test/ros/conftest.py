"""Real ROS 2 for the tests in this folder, which are left out where there is none."""

from importlib.util import find_spec

import pytest

if find_spec("rclpy") is None:
    collect_ignore_glob = ["test_ros_*.py"]


@pytest.fixture(scope="session")
def ros():
    import rclpy
    from graph import start_ros

    start_ros()
    yield
    rclpy.shutdown()


@pytest.fixture
def graph(ros, tmp_path):
    from graph import Graph

    with Graph(tmp_path) as made:
        yield made
    assert "Traceback" not in made.log and "unexpected" not in made.log, made.log


@pytest.fixture(scope="session")
def one_face(tmp_path_factory, portrait):
    """Parameters for one person, 25° to the left, in a plain room, seen by a small camera."""
    from graph import plain_room

    room = plain_room(tmp_path_factory.mktemp("room"))
    camera = {"sim.width": 640, "sim.height": 360, "sim.rate": 15}
    return {"sim.people": 1, "sim.rooms": room, "mode": "track", **camera}
