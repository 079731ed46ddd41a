import re
import sys

import pytest

from lp_attention import Attention, InputError, Settings
from lp_attention.detection import detector, eyes

# The smallest ONNX model: one Identity node from x to y.
IDENTITY = (
    b'\x08\x08:3\n\x10\n\x01x\x12\x01y"\x08Identity\x12\x01gZ\r\n\x01x\x12\x08\n\x06\x08\x01\x12\x02'
    b"\n\x00b\r\n\x01y\x12\x08\n\x06\x08\x01\x12\x02\n\x00B\x02\x10\r"
)


def attention_with(path):
    return Attention(Settings().updated({"detector.model": str(path)}))


@pytest.mark.parametrize("name", ["yunet_n_dynamic.onnx", "yunet_n_320_320.onnx"])
def test_the_loop_finds_near_and_far_faces_without_our_weights(
    shared_data, wall_with, monkeypatch, name
):
    pytest.importorskip("onnxruntime")
    for module in (detector, eyes):
        monkeypatch.delattr(module, "read_model")
    attention, places = (
        attention_with(shared_data / "peers" / name),
        [(90, 80, 28), (800, 400, 150)],
    )
    frame = wall_with(*places)
    faces = [attention.step(frame, index / 30) for index in range(30)][-1].faces
    found = sorted((f.x + f.width / 2, f.y + f.height / 2, f.facing) for f in faces)
    assert found == [pytest.approx((u, v, True), abs=size / 5) for u, v, size in places]
    assert all(face.facing for face in faces)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"<html>", "not an ONNX file"), (IDENTITY, "not a YuNet network")],
)
def test_another_kind_of_file_gets_one_line(tmp_path, capfd, content, cause):
    pytest.importorskip("onnxruntime")
    if content:
        (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match=f"model.onnx: .*{cause}") as raised:
        attention_with(tmp_path / "model.onnx")
    assert "\n" not in str(raised.value) and not capfd.readouterr().err


def test_a_missing_runtime_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match="pip install onnxruntime"):
        attention_with(tmp_path / "yunet.onnx")


@pytest.mark.parametrize("filler", [b"\xff", b"\x7f"], ids=["NaN", "huge"])
@pytest.mark.parametrize("name", ["yunet_n_dynamic.onnx", "yunet_n_320_320.onnx"])
def test_a_network_with_spoilt_weights_is_named(shared_data, tmp_path, name, filler):
    pytest.importorskip("onnxruntime")
    data = bytearray((shared_data / "peers" / name).read_bytes())
    # The raw_data field of each 64×64 convolution.
    starts = [found.end() for found in re.finditer(b"J\x80\x80\x01", data)]
    assert len(starts) > 5
    for start in starts[::3]:
        spoilt = data.copy()
        spoilt[start : start + 2**14] = filler * 2**14
        (tmp_path / "model.onnx").write_bytes(spoilt)
        with pytest.raises(InputError, match=r"model\.onnx: the network is damaged"):
            attention_with(tmp_path / "model.onnx")
