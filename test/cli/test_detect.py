import math
import subprocess
import sys

import cv2
import numpy as np
import pytest

from lp_attention.detection.model_file import SHIPPED


@pytest.fixture
def photo(tmp_path, portrait):
    """A 95 px face around (185, 120), near the middle."""
    path = tmp_path / "Eileen é.png"
    path.write_bytes(cv2.imencode(".png", portrait[:300, 40:440])[1].tobytes())
    return path


def test_a_face_is_reported_by_its_top_left_corner_under_the_name_given(command, photo):
    name = f"{photo.parent}/./{photo.name}"
    result = command("detect", "--json", name)
    ((face,),) = [record["faces"] for record in result.records]
    assert (result.status, result.errors, result.records[0]["image"]) == (0, [], name)
    centre = face["x"] + face["width"] / 2, face["y"] + face["height"] / 2
    assert centre == pytest.approx((185, 120), abs=15)
    assert 70 < face["width"] < 130
    assert 0.5 <= face["score"] <= 1


def test_a_lower_min_score_adds_weaker_faces_after_the_strong_ones(command, photo):
    usual, every = (
        command("detect", "--json", "--min-score", s, photo).records[0] for s in (0.5, 0)
    )
    assert len(every["faces"]) > 1
    assert every["faces"][:1] == usual["faces"]


def test_each_bad_file_gets_one_line_and_the_others_are_still_done(command, photo, tmp_path):
    contents = {"empty.jpg": b"", "text.png": b"hello", "cut.png": photo.read_bytes()[:5000]}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "bare").mkdir()
    causes = {
        "missing.jpg": "No such file",
        "empty.jpg": "empty",
        "text.png": "not an image",
        "cut.png": "damaged",
        "bare": "no images",
    }
    result = command("detect", "--json", photo, *(tmp_path / name for name in causes), photo)
    assert result.status == 1
    assert result.records[0] == result.records[1]
    for line, (name, cause) in zip(result.errors, causes.items(), strict=True):
        assert cause in line.partition(f"{name}: ")[2]


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped", "foreign"])
def test_a_damaged_model_gets_one_line(command, photo, tmp_path, damage):
    good, path = (SHIPPED / "faces.npz").read_bytes(), tmp_path / "model.npz"
    if damage == "foreign":
        np.savez(path, weights=np.ones(3))
    elif damage != "missing":
        flipped = good[:9000] + bytes(100) + good[9100:]
        path.write_bytes({"empty": b"", "cut": good[:9000], "flipped": flipped}[damage])
    result = command("detect", "--model", path, photo)
    assert (result.status, result.out, len(result.errors)) == (1, "", 1)
    assert str(path) in result.errors[0]


def test_images_of_any_size_are_searched(command, tmp_path):
    for index, shape in enumerate([(1, 1), (3, 2000), (2000, 3), (31, 33)]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.full(shape, 90, np.uint8))
    result = command("detect", "--json", tmp_path)
    assert [record["faces"] for record in result.records] == [[]] * 4


def test_drawings_never_replace_a_file(command, photo):
    before = photo.read_bytes()
    result = command("detect", "--draw", photo.parent, photo, photo)
    assert result.out.count(f"{photo}: 1 found") == 2
    assert len(list(photo.parent.glob("*.jpg"))) == 2
    assert photo.read_bytes() == before


def test_a_sideways_camera_is_a_setting(command, portrait, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.rot90(portrait[:300, 40:440], -1))
    (face,) = command("detect", "--json", "--set", "camera.roll_deg=90", tmp_path).records[0][
        "faces"
    ]
    centre = face["x"] + face["width"] / 2, face["y"] + face["height"] / 2
    assert centre == pytest.approx((300 - 120, 185), abs=15)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("retina.ring=9", "retina.rings?"), ("retina.rings=[", "at least 8"), ("mode", "NAME=VALUE")],
)
def test_a_bad_setting_gets_one_line(command, photo, assignment, message):
    result = command("detect", "--set", assignment, photo)
    assert (result.status, len(result.errors)) == (1, 1)
    assert message in result.errors[0]


def test_detect_runs_as_a_module_and_imports_no_extra(photo):
    words = [sys.executable, "-X", "importtime", "-m", "lp_attention", "detect", photo]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "1 found" in result.stdout
    assert "cv2" in imported
    assert not imported & {"rclpy", "torch", "rosbags", "matplotlib", "scipy", "tqdm"}


@pytest.mark.parametrize(("model", "size"), [("faces", 30), ("faces_eigen", 44)])
def test_the_whole_photo_is_searched_unless_one_look_is_asked(
    command, tmp_path, wall_with, model, size
):
    places = [(70 + 190 * (i % 7), 60 + 295 * (i // 7), size) for i in range(21) if i != 10]
    cv2.imwrite(str(tmp_path / "group.png"), wall_with(*places, (640, 360, 90)))

    def found(*words):
        faces = command("detect", "--json", "--model", model, *words, tmp_path).records[0]["faces"]
        middles = [(f["x"] + f["width"] / 2, f["y"] + f["height"] / 2) for f in faces]
        return sum(any(math.dist(m, place[:2]) < 10 for m in middles) for place in places)

    assert found() >= len(places) - (model == "faces_eigen") > 2 * found("--one-look")
