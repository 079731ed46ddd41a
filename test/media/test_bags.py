import numpy as np
import pytest

pytest.importorskip("rosbags")

from camera_messages import camera_info, image_message
from recordings import EPOCH, joint_state, write_bag

from lp_attention.core.errors import InputError
from lp_attention.media.bags import IMAGE, Bag, BagWriter
from lp_attention.media.replay import Joints, Picture, open_replay
from lp_attention.settings import Settings

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
RGB = image_message(PIXELS, "rgb8")
INFO = camera_info(16, 12, k=(20, 20, 7.5, 5.5))
DEPTH = image_message(PIXELS, "mono16")
DEPTH.encoding = "16UC1"


def replay(path, settings=None, **options):
    notes = []
    with open_replay(path, settings or Settings(), notes.append, **options) as opened:
        return list(opened.events), notes


def bag_of(tmp_path, topics):
    return write_bag(tmp_path / "bag", [(name, 0, fields) for name, fields in topics.items()])


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        ("mcap", None),
        ("mcap", "STORAGE"),
        ("sqlite3", None),
        ("sqlite3", "FILE"),
        ("sqlite3", "MESSAGE"),
        ("ros1", None),
        ("ros1", "BZ2"),
        ("ros1", "LZ4"),
    ],
)
def test_each_storage_gives_frames_calibration_and_joints_in_order(tmp_path, storage, compression):
    entries = [
        ("/cam/image_raw", 0.0, RGB),
        ("/cam/camera_info", 0.01, INFO),
        ("/robot/joint_states", 0.02, joint_state(wheel=5, head_pan_joint=0.25)),
        ("/cam/image_raw", 0.5, RGB),
    ]
    path = tmp_path / ("a.bag" if storage == "ros1" else "a")
    (first, joints, second), notes = replay(
        write_bag(path, entries, storage=storage, compression=compression)
    )
    assert np.array_equal(first.frame.bgr(), PIXELS)
    assert (first.camera.fx, first.frame_id) == (20, "eye")
    assert joints[:3] == (
        ["wheel", "head_pan_joint"],
        [5, 0.25],
        pytest.approx(EPOCH + 0.02, abs=1e-6),
    )
    assert second.stamp_ns - first.stamp_ns == 500_000_000
    assert notes == []


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_opens_by_any_of_its_files_and_without_its_metadata(tmp_path, storage):
    folder = write_bag(tmp_path / "my.bag", [("/image", 0, RGB)], storage=storage)
    assert [len(replay(path)[0]) for path in (folder, *folder.iterdir())] == [1, 1, 1]
    (folder / "metadata.yaml").unlink()
    assert len(replay(folder)[0]) == 1


def test_a_ros_1_message_becomes_the_bytes_that_ros_2_would_send(tmp_path):
    sent = []
    for name, storage in (("one.bag", "ros1"), ("two", "mcap")):
        with Bag(write_bag(tmp_path / name, [("/info", 0, INFO)], storage=storage)) as bag:
            sent.append(bag.cdr(next(bag.records(["/info"]))))
    assert sent[0] == sent[1]


def test_the_first_camera_is_taken_and_depth_and_our_own_pictures_are_not_cameras(tmp_path):
    topics = {
        "/a/range": DEPTH,
        "/a/aligned_depth_to_color/image_raw": image_message(PIXELS, "mono16"),
        "/cortical/image": RGB,
        "/depth_camera/image_raw": RGB,
        "/rear/image_raw": RGB,
    }
    with Bag(bag_of(tmp_path, topics)) as bag:
        assert bag.choose_camera() == ("/depth_camera/image_raw", ["/rear/image_raw"])
        assert bag.choose_camera("rear/image_raw")[0] == "/rear/image_raw"
        with pytest.raises(InputError, match=r"/side has no images.*/rear/image_raw"):
            bag.choose_camera("/side")


def test_a_camera_never_gets_another_cameras_calibration(tmp_path):
    topics = {
        "/stereo/left/image_raw": RGB,
        "/stereo/right/image_raw": RGB,
        "/stereo/right/camera_info": INFO,
    }
    with Bag(bag_of(tmp_path, topics)) as bag:
        assert bag.info_topic("/stereo/left/image_raw") is None
        assert bag.info_topic("/stereo/right/image_raw") == "/stereo/right/camera_info"


def test_joints_of_other_names_are_listed_and_used_once_they_are_named(tmp_path):
    path = bag_of(tmp_path, {"/image": RGB, "/joint_states": joint_state(pan=0, tilt=0)})
    events, notes = replay(path)
    assert [type(event) for event in events] == [Picture]
    assert "joints are pan, tilt" in notes[0]
    named = Settings().updated({"head.pan_joint": "pan", "head.tilt_joint": "tilt"})
    assert Joints in map(type, replay(path, named)[0])


def test_a_profile_names_the_camera_where_the_bag_has_it(tmp_path):
    path = bag_of(tmp_path, {"/arm/image": RGB, "/head/image": RGB})
    for name, taken in (("/head/image", "/head/image"), ("/elsewhere", "/arm/image")):
        assert f"taking {taken}." in replay(path, Settings().updated({"topics.image": name}))[1][0]


def test_unreadable_messages_are_skipped_and_counted(tmp_path):
    entries = [("/image", t, fields) for t, fields in enumerate([RGB, b"junk", DEPTH, RGB])]
    events, notes = replay(write_bag(tmp_path / "bag", entries))
    assert len(events) == 2
    assert "skipped 2 unreadable messages" in notes[0]


def test_a_frame_with_no_stamp_gets_the_time_of_its_recording(tmp_path):
    (picture,), _ = replay(write_bag(tmp_path / "bag", [("/image", 3, RGB, 0)]))
    assert picture.stamp_ns == (EPOCH + 3) * 10**9


def test_a_bag_is_readable_after_a_failure_and_is_never_overwritten(tmp_path):
    with Bag(bag_of(tmp_path, {"/image": RGB})) as bag:
        data = bag.cdr(next(bag.records(["/image"])))
    with pytest.raises(KeyboardInterrupt), BagWriter(tmp_path / "copy") as writer:
        writer.write_cdr("/copy", IMAGE, 5, data)
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="never overwritten"):
        BagWriter(tmp_path / "copy")
    with Bag(tmp_path / "copy") as bag:
        assert list(bag.records(["/copy"])) == [("/copy", IMAGE, 5, data)]


@pytest.mark.parametrize(
    ("name", "size", "focal"),
    [
        ("aruco_marker.bag", (720, 1280), 1276.7),
        ("single_depth_color_640x480.bag", (480, 640), 613.2),
    ],
)
def test_bags_that_others_recorded_play(shared_data, name, size, focal):
    (picture,), notes = replay(shared_data / "bags" / name)
    assert picture.frame.pixels.shape == (*size, 3)
    assert picture.camera.fx == pytest.approx(focal, abs=0.1)
    assert notes == []
