import pytest
import yaml

from lp_attention.core.errors import InputError
from lp_attention.profiles import read_profile, shipped_profiles, write_profile
from lp_attention.settings import Settings, entries

NESTED = """\
# Tête, ±75°
mode: track
head:
  max_speed: 2
  pan_limits: [-1, 1.25]
  pan_joint: cou_é
"""
EXPECTED = {
    "mode": "track",
    "head.max_speed": 2.0,
    "head.pan_limits": (-1.0, 1.25),
    "head.pan_joint": "cou_é",
}
DOTTED = "mode: track\nhead.max_speed: 2e0\nhead.pan_limits: [-1., 1.25]\nhead.pan_joint: cou_é\n"


def indented(text, spaces):
    return "".join(" " * spaces + line for line in text.splitlines(keepends=True))


def load(tmp_path, content):
    path = tmp_path / "head.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Settings.load(path)


def changes(settings):
    defaults = entries(Settings())
    return {name: e.value for name, e in entries(settings).items() if e != defaults[name]}


def test_the_defaults_are_those_that_users_were_promised():
    promised = {
        "mode": "social",
        "head.command": "trajectory",
        "head.pan_joint": "head_pan_joint",
        "head.tilt_joint": "head_tilt_joint",
        "head.pan_sign": 1,
        "head.tilt_sign": 1,
        "head.pan_limits": (-1.3, 1.3),
        "head.tilt_limits": (-0.6, 0.6),
        "head.max_speed": 1.5,
        "head.max_acceleration": 10,
        "head.base_frame": "head_base_link",
        "camera.hfov_deg": 70,
        "image_transport": "raw",
    }
    defaults = entries(Settings())
    assert {name: defaults[name].value for name in promised} == promised


@pytest.mark.parametrize(
    "content",
    [
        NESTED,
        DOTTED,
        "/**:\n  ros__parameters:\n    use_sim_time: true\n" + indented(NESTED, 4),
        "robot:\n  gaze_controller:\n    ros__parameters:\n" + indented(DOTTED, 6),
        NESTED.replace("\n", "\r\n").encode("utf-8-sig"),
        NESTED.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["nested", "dotted", "ros", "ros-namespace", "notepad", "powershell"],
)
def test_a_profile_means_the_same_in_each_form(tmp_path, content):
    settings = load(tmp_path, content)
    assert changes(settings) == EXPECTED
    assert type(settings.head.max_speed) is float


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("head:\n  max_sped: 1", r"'head.max_sped'.*Did you mean head.max_speed\?.*head.pan_joint"),
        ("hfov_deg: 60", r"Did you mean camera.hfov_deg\?"),
        ("colour: red", r"'colour'.*camera\.\*.*head\.\*.*mode"),
        ("mode: stare", "mode must be one of social, track, scan, idle, not 'stare'"),
        ("camera.hfov_deg: 200", "camera.hfov_deg must be at least 1 and at most 170"),
        ("head.max_speed: 1,5", r"head.max_speed must be .*'1,5'"),
        ("head.max_speed: .nan", "head.max_speed must be finite"),
        ("head.max_speed:", "head.max_speed has no value"),
        ("head.max_speed: '1.5'", "head.max_speed must be .*Leave out the quotes"),
        ("head.feedback: 'false'", "head.feedback must be .*Leave out the quotes"),
        ("mode:\xa0track\nhead.lag: 0.1", "Line 1 has a no-break space"),
        ("# a\xa0b\nhead.lag: 0.1\nmode:track\nhead.pan_sign: 1", "Line 3 needs a space after"),
        ("head.pan_limits: [1]", "head.pan_limits must be a list of 2"),
        ("retina.rings: 100000", "retina.rings must be"),
        ("head.max_speed: 1\nhead:\n  max_speed: 3", "head.max_speed is given twice"),
        ("mode: track\nmode: idle", "mode is given twice"),
        ("head:\n\tmax_speed: 1", "line 2.*Indent with spaces"),
        ("a: &a [1]\nb: *a", "line 2.*aliases"),
        ("[" * 5000, "not valid YAML"),
        ("", "a profile holds lines such as"),
        ("profile_format: 2\nnovelty: 1", "format 2 is unknown.*Upgrade"),
        ("# 75°\nmode: track".encode("cp1252"), "Save it as UTF-8"),
        ("#" * 2**21, "at most 1 MB"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_mistake_in_a_profile_is_named_in_one_line_with_the_file(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"^[^\n]*head\.yaml: [^\n]*{message}[^\n]*$"):
        load(tmp_path, content)


def test_a_written_profile_reads_back_and_is_a_ros_parameter_file(tmp_path):
    path = tmp_path / "measured.yaml"
    values = {**EXPECTED, "head.tilt_joint": "no", "head.base_frame": "1e3", "head.lag": 1e-5}
    write_profile(path, values, "Measured.\nTwo lines.")
    assert changes(Settings.load(path)) == values
    parameters = yaml.safe_load(path.read_bytes())["/**"]["ros__parameters"]
    assert (parameters["profile_format"], parameters["head.pan_limits"]) == (1, [-1.0, 1.25])


def test_a_model_file_is_found_beside_its_profile(tmp_path):
    (tmp_path / "cups.npz").touch()
    assert load(tmp_path, "detector.model: cups.npz").detector.model == str(tmp_path / "cups.npz")


def test_what_ros2_param_dump_prints_is_a_profile(tmp_path):
    dump = """
/robot/gaze_controller:
  ros__parameters:
    head:
      pan_limits:
      - -1.0
      - 1.25
    qos_overrides:
      /parameter_events:
        publisher: {depth: 1000}
    start_type_description_service: true
    use_sim_time: true
/robot/view:
  ros__parameters:
    use_sim_time: false
    view: {rate: 15.0}
"""
    assert changes(load(tmp_path, dump)) == {"head.pan_limits": (-1, 1.25)}


def test_each_shipped_profile_loads_by_name():
    assert {"generic", "tiago", "stretch", "flir_ptu", "paper"} <= set(shipped_profiles())
    for name, path in shipped_profiles().items():
        assert changes(Settings.load(name)).keys() <= read_profile(path).keys()


def test_a_missing_profile_is_named_with_the_shipped_ones():
    with pytest.raises(InputError, match=r"tiaog: no such profile.*tiago"):
        Settings.load("tiaog")
