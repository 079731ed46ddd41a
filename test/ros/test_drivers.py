"""Whether a head's driver has restarted, and the record of where it was sent. These need no ROS."""

import json

import pytest

from lp_attention.ros.heads.drivers import Change, Drivers
from lp_attention.ros.heads.last_position import LastPosition, Record


def changes(*graphs, name=""):
    """Each graph lists its subscribers as name:process."""
    drivers = Drivers(name)
    found = [
        drivers.update(
            {word.split(":")[1] * 16 + word: "/" + word.split(":")[0] for word in graph.split()}
        )
        for graph in graphs
    ]
    assert found[0] is Change.RESTARTED
    return " ".join(change.name.lower() for change in found[1:])


@pytest.mark.parametrize(
    ("graphs", "expected"),
    [
        (["arduino:1 recorder:2", "recorder:2", "arduino:3 recorder:2"], "absent restarted"),
        (["arduino:1 recorder:2", "arduino:1", "arduino:1 recorder:3"], "none none"),
        (["arduino:1", "arduino:1 arduino:2", "arduino:2"], "restarted none"),
        (["recorder:1", "recorder:1 arduino:2"], "restarted"),
        (["arduino:1", "arduino:1 app:2", "arduino:1", "arduino:1 app:3"], "none none none"),
        (["arduino:1", "arduino:1 app:2", "app:2", "arduino:3 app:2"], "none absent restarted"),
        (["servos:1 app:2", "servos:1 app:3", "servos:4 app:3"], "none restarted"),
        (["arduino:1 app:2", "arduino:3 app:2"], "doubtful"),
        (["app:1", "app:1 servos:2"], "doubtful"),
        (["arduino:1", "", "arduino:1"], "absent doubtful"),
    ],
)
def test_a_restart_is_told_from_a_listener_that_comes_or_goes(graphs, expected):
    assert changes(*graphs) == expected


def test_the_drivers_name_settles_a_doubt():
    graphs = "arduino:1 app:2", "arduino:1 app:3", "arduino:4 app:3"
    assert changes(*graphs, name="arduino") == "none restarted"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    made = LastPosition("/commands")
    assert made.read() is None
    made.write(Record([0.25, None], [{"ab": "/servos"}]))
    return made


@pytest.mark.parametrize(
    "damage",
    [lambda b: bytes(len(b)), lambda b: b[:20], lambda b: b"", lambda b: b.replace(b"25", b"75")],
)
def test_a_damaged_record_is_not_believed(store, damage):
    assert store.read().position == [0.25, None]
    store.path.write_bytes(damage(store.path.read_bytes()))
    with pytest.raises(ValueError, match=r"."):
        store.read()


def test_a_record_that_missed_a_command_is_not_believed_by_the_next_run(store):
    aside = store.path.rename(store.path.with_suffix(".old"))
    store.path.mkdir()
    with pytest.raises(IsADirectoryError):
        store.write(Record([1.0, 0.0], []))
    store.path.rmdir()
    aside.rename(store.path)
    with pytest.raises(ValueError, match="could not write"):
        LastPosition("/commands").read()


def test_the_first_releases_record_is_read(store):
    store.path.write_text(json.dumps({"position": [0.5, 0.1], "receivers": ["ab"]}))
    assert store.read()[:2] == ([0.5, 0.1], [{"ab": ""}])
