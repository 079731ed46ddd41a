import json
import zipfile

import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.model_file import SHIPPED, ModelFile, read_model, write_model
from lp_attention.retina.grid import Grid


def load(path):
    return Detector(DetectorSettings(model=str(path)), Grid())


def test_a_model_file_keeps_what_was_written(tmp_path):
    write_model(tmp_path / "tasse é", ModelFile("eigen", {"label": "é"}, {"a": np.eye(2)}))
    model = read_model(tmp_path / "tasse é")
    assert (model.kind, model.info, model.arrays["a"].tolist()) == (
        "eigen",
        {"label": "é"},
        [[1, 0], [0, 1]],
    )


def test_the_shipped_models_are_under_3_mb():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.npz")) < 3e6


def test_damage_anywhere_is_reported_in_one_line(tmp_path):
    whole, path = (SHIPPED / "faces.npz").read_bytes(), tmp_path / "model.npz"
    cuts = [whole[:length] for length in (0, 10, len(whole) // 2, len(whole) - 30)]
    holes = [whole[:at] + b"\x55" * 300 + whole[at + 300 :] for at in range(0, len(whole), 30_000)]
    for damaged in cuts + holes:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"^\S+model\.npz: [^\n]+$"):
            load(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array([{"format": 1}], object))
    with pytest.raises(InputError, match="not a model file"):
        read_model(tmp_path / "model.npz")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array(json.dumps({"format": 2})))
    with pytest.raises(InputError, match="Upgrade"):
        read_model(tmp_path / "model.npz")


def test_a_file_that_unpacks_too_large_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", bytes(65 * 2**20))
    with pytest.raises(InputError, match="64 MB"):
        read_model(tmp_path / "model.npz")


def test_a_missing_layer_is_named(tmp_path):
    model = read_model(SHIPPED / "faces.npz")
    del model.arrays["verifier.2.bias"]
    write_model(tmp_path / "model.npz", model)
    with pytest.raises(InputError, match="layer 2 of the verifier"):
        load(tmp_path / "model.npz")
