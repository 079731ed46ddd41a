from pathlib import Path

import cv2
import numpy as np
import pytest

from lp_attention.cli.main import main
from lp_attention.core.errors import InputError
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.learned.verifier import REACHED, WIDE_PENALTY, Verifier
from lp_attention.detection.model_file import read_model
from lp_attention.retina.grid import SPOT_OBJECT, Grid
from lp_attention.training.faces.labels import overlaps, read_labels
from lp_attention.training.faces.poses import pose_in_name


def test_labels_are_read_as_centred_boxes_however_they_were_saved(tmp_path):
    text = "\ufeffimage,x,y,width,height\r\né.jpg,10,20,4,6\r\n\r\n"
    (tmp_path / "faces.csv").write_bytes(text.encode())
    assert read_labels(tmp_path)[tmp_path / "é.jpg"].tolist() == [[12, 23, 4, 6]]


def test_a_bad_label_names_its_line(tmp_path):
    (tmp_path / "faces.csv").write_text("image,x,y,width,height\na.jpg,1,2,3,4\nb.jpg,1,2\n")
    with pytest.raises(InputError, match="line 3"):
        read_labels(tmp_path)


def test_overlap_is_intersection_over_union():
    found = overlaps(np.array([[0, 0, 2.0]]), np.array([[0, 0, 2.0], [1, 0, 2], [5, 5, 2]]))
    assert found[0] == pytest.approx([1, 1 / 3, 0])


def test_the_exported_verifier_computes_what_was_trained():
    torch = pytest.importorskip("torch")
    from lp_attention.training.faces.verifier import CHANNELS, VerifierNetwork

    torch.manual_seed(0)
    sheets = np.random.default_rng(0).integers(0, 256, (6, 56, 32, 3), np.uint8)
    network = VerifierNetwork(CHANNELS).eval()
    for tensor in (network.joint, network.context.last):
        tensor.data.normal_(0, 0.03)
    expected = network(torch.from_numpy(sheets).float()).detach().numpy()
    again = VerifierNetwork.read(network.export())
    found = np.array(Verifier(again.export()).verify(sheets[:, :32], sheets[:, 32:, :24].copy()))
    sides = np.log(found[:, 2:4] / SPOT_OBJECT)
    assert sides == pytest.approx(expected[:, 3:5].clip(-1, 1), abs=1e-3)
    odds = expected[:, 0] - WIDE_PENALTY * np.maximum(expected[:, 3] - expected[:, 4], 0)
    assert pytest.approx(1 / (1 + np.exp([-odds, -expected[:, 5]])), abs=1e-3) == found[:, 4:6].T
    assert found[:, :2] / SPOT_OBJECT * REACHED == pytest.approx(expected[:, 1:3], abs=1e-3)
    assert found[:, 6:] == pytest.approx(expected[:, 6:], abs=1e-3)


def test_a_wider_verifier_loses_nothing_with_channels_that_repeat_others():
    torch = pytest.importorskip("torch")
    from lp_attention.training.faces.verifier import CHANNELS, VerifierNetwork

    torch.manual_seed(0)
    wide = VerifierNetwork({**CHANNELS, "verifier": (3, 30, *CHANNELS["verifier"][2:])}).eval()
    wide.spot.last.data.normal_(0, 0.1)
    wide.spot.kernels[0].data[:, 23:] = 0.2 * wide.spot.kernels[0].data[:, :7]
    sheets = 255 * torch.rand(300, 56, 32, 3)
    with torch.no_grad():
        narrow = wide.narrowed(sheets).eval()
        assert (narrow(sheets) - wide(sheets)).std() < 0.02 * wide(sheets).std()
    assert narrow.export()["verifier.0.bias"].shape == (23,)


def test_the_same_seed_retrains_the_same_model(tmp_path, shared_data, wall_with):
    pytest.importorskip("torch")
    rows = ["image,x,y,width,height"]
    for folder in ("scenes", "rooms"):
        (tmp_path / folder).mkdir()
        for index in range(3):
            faces = [(100 + 40 * index, 100, 40)] if folder == "scenes" else []
            cv2.imwrite(str(tmp_path / folder / f"{index}.png"), wall_with(*faces)[:200, :300])
            rows += [f"{index}.png,{u - 20},{v - 20},40,40" for u, v, _ in faces]
    (tmp_path / "scenes" / "faces.csv").write_text("\n".join(rows))
    (tmp_path / "scenes" / "heads.csv").write_text("\n".join([*rows, "0.png,220,20,40,40"]))
    start = Path(__file__).parents[1] / "released" / "faces.npz"
    for run in "ab":
        words = ["train-faces", "--bank-steps=2", "--verifier-steps=3", f"--start={start}"]
        words += [f"--heads={tmp_path / 'scenes'}", f"--crops={tmp_path / 'rooms'}"]
        words += [f"--{name}={tmp_path / name}" for name in ("scenes", "rooms")]
        words += [f"--teacher={shared_data / 'peers' / 'yunet_n_320_320.onnx'}"]
        words += [f"--body-teacher={shared_data / 'peers' / 'yolox_nano.onnx'}", "--body-steps=2"]
        assert main([*words, f"--work={tmp_path / run}", f"--output={tmp_path / run}.npz"]) == 0
    first, second = (read_model(tmp_path / f"{run}.npz").arrays for run in "ab")
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert "bodies.0.kernel" in first
    assert Detector(DetectorSettings(model=str(tmp_path / "a.npz")), Grid()).models


def test_a_pose_is_read_from_a_name_with_yaw_towards_the_pictures_right():
    assert pose_in_name(Path("person03108-60+15.jpg")) == pytest.approx(np.radians([-15, -60]))
    with pytest.raises(InputError, match="tilt and pan"):
        pose_in_name(Path("portrait.jpg"))
