import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from lp_attention.cli import train
from lp_attention.cli.main import main
from lp_attention.detection.model_file import read_model
from lp_attention.training.examples import Examples
from lp_attention.training.objects import Recipe, train_object

SUFFIXES = (".png", ".JPG", ".bmp", ".webp", ".TIF")


def clutter(rng):
    scene = np.full((360, 480), 120, np.uint8)
    for _ in range(60):
        (x, y), (width, height) = rng.integers(0, 480, 2).tolist(), rng.integers(8, 110, 2).tolist()
        level = (int(rng.integers(256)),)
        if rng.random() < 0.6:
            cv2.rectangle(scene, (x, y), (x + width, y + height), level, -1)
        else:
            cv2.circle(scene, (x, y), width // 3, level, -1)
    return cv2.GaussianBlur(scene, (0, 0), 0.8)


def sign(width, rng):
    picture = np.full((80, 120), 220, np.uint8)
    cv2.putText(picture, "R2", (6, 66), cv2.FONT_HERSHEY_SIMPLEX, 2.6, (30,), 10)
    picture = cv2.resize(picture, (width, width * 2 // 3), interpolation=cv2.INTER_AREA)
    return (picture * rng.uniform(0.6, 1.1)).astype(np.uint8)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Forty crops as people have them, three stray files, and a dozen backgrounds."""
    image = pytest.importorskip("PIL.Image")
    root, rng = tmp_path_factory.mktemp("train"), np.random.default_rng(0)
    crops, backgrounds = root / "crops", root / "backgrounds"
    (crops / "more").mkdir(parents=True)
    backgrounds.mkdir()
    for index in range(40):
        crop = sign(int(rng.integers(45, 200)), rng)
        path = crops / ("more" if index % 2 else "") / f"{index}{SUFFIXES[index % 5]}"
        if index % 5 == 0:
            alpha = np.pad(np.full_like(crop, 255)[2:, 2:], ((2, 0), (2, 0)))
            cv2.imwrite(str(path), np.dstack([crop, crop, crop, alpha]))
        elif index % 5 == 1:
            exif = image.Exif()
            exif[0x0112] = 6
            image.fromarray(np.rot90(crop)).save(path, "JPEG", exif=exif)
        else:
            cv2.imwrite(str(path), crop)
    (crops / "notes.txt").write_text("taken on Monday")
    (crops / "broken.png").write_bytes(b"\x89PNG")
    cv2.imwrite(str(crops / "blank.png"), np.zeros((40, 60), np.uint8))
    for index in range(12):
        cv2.imwrite(str(backgrounds / f"{index}.jpg"), clutter(rng))
    return crops, backgrounds


def words(crops, backgrounds, output):
    return ["train", f"--objects={crops}", f"--backgrounds={backgrounds}", f"--output={output}"]


def test_a_model_of_forty_crops_finds_the_object_in_new_scenes(
    folders, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(train, "Recipe", lambda share: Recipe(share, views=1500, looks=40))
    monkeypatch.setattr(train, "_SCENES", 10)
    model = tmp_path / "new" / "sign.npz"
    assert main([*words(*folders, model), "--size", "0.3"]) == 0
    printed = capsys.readouterr()
    assert "read 40 crops; skipped 3 files" in printed.err
    assert "Held-out accuracy" in printed.out
    assert cv2.imread(str(model.with_name("sign.eigenvectors.png"))).std() > 20
    assert read_model(model).info["object_size"] == 0.3

    rng, truth = np.random.default_rng(1), []
    for index in range(20):
        scene, picture = clutter(rng), sign(int(rng.integers(60, 130)), rng)
        x, y = rng.integers((80, 50), (300, 220))
        if index >= 16:
            picture, x, y = sign(440, rng), 20, 30
        height, width = picture.shape
        scene[y : y + height, x : x + width] = picture
        cv2.imwrite(str(tmp_path / f"{index}.png"), scene)
        truth.append((x, y, width, height))
    images = [str(tmp_path / f"{index}.png") for index in range(20)]
    assert main(["detect", "--json", "--model", str(model), *images]) == 0
    best = [json.loads(line)["faces"][:1] for line in capsys.readouterr().out.splitlines()]
    boxes = [[[face[key] for key in ("x", "y", "width", "height")] for face in b] for b in best]
    hits = [box and np.abs(np.subtract(box, t)).max() < 0.2 * t[2] for box, t in zip(boxes, truth)]
    assert sum(map(bool, hits)) >= 17
    assert sum(map(bool, hits[16:])) >= 3, "objects that fill the photo"


def test_an_interrupted_run_leaves_the_old_model_whole(folders, tmp_path):
    model = tmp_path / "model.npz"
    model.write_bytes(b"last week's model")
    command = [sys.executable, "-m", "lp_attention", *words(*folders, model)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("mining" in line for line in process.stderr)
        process.kill()
    assert model.read_bytes() == b"last week's model"
    assert list(tmp_path.iterdir()) == [model]


def test_mistakes_are_named_in_one_line_before_any_training(folders, tmp_path, capsys):
    crops, backgrounds = folders
    few, model = tmp_path / "few", tmp_path / "model.npz"
    few.mkdir()
    cv2.imwrite(str(few / "only.png"), sign(60, np.random.default_rng(0)))
    for arguments, message in (
        (words(few, backgrounds, model), "at least 10 crops of the object, and found 1"),
        (words(crops, few, model), "at least 3 backgrounds"),
        (words(tmp_path / "none", backgrounds, model), "no such folder"),
        (words(crops, backgrounds, tmp_path), "is a folder"),
        (words(crops, backgrounds, few / "only.png" / "model.npz"), "cannot be written"),
        ([*words(crops, backgrounds, model), "--variance=2"], "at most 1"),
    ):
        assert main(arguments) == 1
        printed = capsys.readouterr().err
        assert message in printed.splitlines()[-1]
        assert "augmenting" not in printed
    assert not model.exists()


def test_plain_backgrounds_and_identical_crops_still_give_a_finite_model():
    rng = np.random.default_rng(0)
    examples = Examples([sign(60, rng)] * 8, [np.full((200, 300), 255, np.uint8)] * 2)
    exemplars, judge = train_object(examples, Recipe(0.5, views=300, looks=3), rng)
    assert all(np.isfinite(array).all() for array in judge.to_arrays().values())
    assert np.isfinite(exemplars.others.factor).all()
