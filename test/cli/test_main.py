import sys

import pytest

from lp_attention.cli.main import COMMANDS, main


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_explains_itself(capsys, name):
    if COMMANDS[name].takes_ros_args:
        pytest.importorskip("rclpy")
    with pytest.raises(SystemExit) as stop:
        main([name, "--help"])
    assert stop.value.code == 0
    assert f"usage: lp_attention {name}" in capsys.readouterr().out


def test_with_no_command_the_commands_are_listed(command):
    result = command()
    assert result.status == 2
    assert set(COMMANDS) <= {line.split()[0] for line in result.errors if line.strip()}


def test_a_missing_extra_is_named_with_the_way_to_get_it(command, monkeypatch):
    monkeypatch.delitem(sys.modules, "lp_attention.media.bags", raising=False)
    monkeypatch.setitem(sys.modules, "rosbags", None)
    result = command("run", "a.bag")
    assert result.status == 1
    assert result.errors == [
        "lp_attention: bags need the rosbags package. Run pip install rosbags."
    ]
