import os
import shutil
import sqlite3

import numpy as np
import pytest

pytest.importorskip("rosbags")

from camera_messages import camera_info, image_message
from recordings import EPOCH, joint_state, write_bag

from lp_attention.core.errors import InputError
from lp_attention.media.bag_recovery import zstd
from lp_attention.media.bags import IMAGE, Bag, BagWriter
from lp_attention.media.replay import Joints, Picture
from lp_attention.media.sources import open_source
from lp_attention.settings import Settings

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
RGB = image_message(PIXELS, "rgb8")
INFO = camera_info(16, 12, k=(20, 20, 7.5, 5.5))
DEPTH = image_message(PIXELS, "mono16")
DEPTH.encoding = "16UC1"


def replay(path, settings=None, **options):
    notes = []
    with open_source(path, settings or Settings(), notes.append, **options) as opened:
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


def test_a_message_with_spare_bytes_at_its_end_is_read(tmp_path):
    with Bag(bag_of(tmp_path, {"/joint_states": joint_state(pan=0.5)})) as bag:
        record = next(bag.records(["/joint_states"]))
        assert bag.decode(record._replace(data=record.data + bytes(8))).position.tolist() == [0.5]
        with pytest.raises(InputError, match="cannot be read"):
            bag.decode(record._replace(data=record.data[:-12]))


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


def noisy_frames(count, start=0):
    random = np.random.default_rng(start)
    frames = random.integers(0, 256, (count, 96, 128, 3), np.uint8)
    return [("/image", start + n / 100, image_message(f, "rgb8")) for n, f in enumerate(frames)]


def only_file(bag):
    return bag if bag.is_file() else next(p for p in bag.iterdir() if p.suffix != ".yaml")


def messages_in(path):
    with Bag(path) as bag:
        found = [record.data for record in bag.records(["/image"])]
        assert len(found) == bag.topics["/image"].messages
        return found, bag.damage


@pytest.mark.parametrize("share", [0.2, 0.81])
@pytest.mark.parametrize(
    ("storage", "compression", "slack"),
    [
        ("mcap", None, 0),
        ("ros1", None, 0),
        ("sqlite3", None, 2),
        ("mcap", "STORAGE", 4),
        ("mcap", "FILE", 4),
        ("ros1", "LZ4", 2),
    ],
)
def test_a_bag_that_is_cut_short_gives_every_whole_message_and_is_named(
    tmp_path, storage, compression, slack, share
):
    """Compressed data is read in blocks, and a database in pages, which may cost `slack`."""
    pytest.importorskip("mcap")
    path = tmp_path / ("a.bag" if storage == "ros1" else "a")
    whole, _ = messages_in(
        write_bag(path, noisy_frames(60), storage=storage, compression=compression)
    )
    file = only_file(path)
    overhead = file.stat().st_size - sum(map(len, whole))
    os.truncate(file, size := int(share * file.stat().st_size))
    found, (line,) = messages_in(path)
    assert found == whole[: len(found)]
    assert len(found) >= (size - overhead) // len(whole[0]) - slack
    assert f"{file} is damaged" in line and replay(path)[1] == [line]


def split_bag(tmp_path, storage, count=3):
    folder = tmp_path / "split"
    folder.mkdir()
    for number in range(count):
        file = only_file(
            write_bag(tmp_path / str(number), noisy_frames(4, number), storage=storage)
        )
        yield file.rename(folder / f"split_{number + 9}{file.suffix}")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compressed", [2, 3])
def test_compressed_parts_with_no_metadata_are_read_with_any_plain_one(
    tmp_path, storage, compressed
):
    parts = list(split_bag(tmp_path, storage))
    expected, _ = messages_in(tmp_path / "split")
    for part in parts:
        packed = zstd.compress(part.read_bytes())
        if part in parts[:compressed]:
            part.unlink()
        else:
            # The recorder was killed while it compressed this one.
            packed = packed[:5000]
        part.with_name(part.name + ".zstd").write_bytes(packed)
    assert len(expected) == 12 and messages_in(tmp_path / "split") == (expected, [])


def test_messages_that_are_compressed_one_by_one_need_no_metadata(tmp_path):
    path = write_bag(tmp_path / "a", [("/image", 0, RGB)], storage="sqlite3", compression="MESSAGE")
    (path / "metadata.yaml").unlink()
    assert np.array_equal(replay(path)[0][0].frame.bgr(), PIXELS)


def test_a_split_bag_loses_nothing_to_a_cut_or_missing_part_or_a_stray_copy(tmp_path):
    pytest.importorskip("mcap")
    first, missing, last = split_bag(tmp_path, "mcap")
    names = [part.name for part in (first, missing, last)]
    metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}"
    first.with_name("metadata.yaml").write_text(metadata)
    shutil.copy(first, first.with_name("copy.mcap"))
    missing.unlink()
    os.truncate(last, last.stat().st_size * 6 // 10)
    found, damage = messages_in(first.parent)
    assert len(found) == 4 + 2
    assert [line.split()[0] for line in damage] == [str(missing), str(last)]


@pytest.mark.parametrize("name", ["take #2", "100%25", "why?", os.fsdecode(b"caf\xe9")])
def test_a_database_opens_under_any_name_and_with_no_storage_identifier(tmp_path, name):
    path = write_bag(tmp_path / "a", [("/image", 0, RGB)], storage="sqlite3").rename(
        tmp_path / name
    )
    text = (path / "metadata.yaml").read_text()
    (path / "metadata.yaml").write_text(text.replace("identifier: sqlite3", "identifier: ''"))
    assert [len(each) for each in replay(path)] == [1, 0]


def test_messages_that_are_still_in_the_write_ahead_log_are_read(tmp_path):
    file = only_file(write_bag(tmp_path / "a", [("/image", 0, RGB)], storage="sqlite3"))
    recorder = sqlite3.connect(file, isolation_level=None)
    recorder.execute("PRAGMA journal_mode = WAL")
    recorder.execute("INSERT INTO messages SELECT 2, topic_id, timestamp + 1, data FROM messages")
    killed = shutil.copytree(file.parent, tmp_path / "killed")
    recorder.close()
    assert len(replay(killed)[0]) == 2


def test_infrared_is_read_from_a_topic_that_the_user_names(tmp_path):
    path = bag_of(tmp_path, {"/ir/image_raw": DEPTH, "/depth/image_raw": DEPTH})
    assert replay(path, topic="/ir/image_raw")[0][0].frame.pixels.shape == PIXELS.shape[:2]
    for topic in ("", "/depth/image_raw"):
        with pytest.raises(InputError, match="depth"):
            replay(path, topic=topic)
