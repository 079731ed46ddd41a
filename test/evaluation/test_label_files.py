import pytest

from lp_attention.core.errors import InputError
from lp_attention.evaluation.detection.video import Label, read_clip_labels
from lp_attention.evaluation.experiments.lenses import read_camera
from lp_attention.training.faces.labels import read_labels


def test_a_clips_labels_are_read_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "clip.csv"
    path.write_text("Clip 1\nFrame;Person;X;Y;Width;Height;Kind\n3,0;1;1,5;2;4;6; Face\n;;;;;;\n")
    assert read_clip_labels(path) == {3: [Label((3.5, 5, 4, 6), 1, "face")]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [("0,1,1,2,3,4,back", "kind"), ("0.5,1,1,2,3,4,face", "whole"), ("0,1,1,2,0,4,face", "width")],
)
def test_a_wrong_label_is_refused_by_its_line(tmp_path, row, cause):
    (tmp_path / "clip.csv").write_text(f"frame,person,x,y,width,height,kind\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_clip_labels(tmp_path / "clip.csv")


def test_photos_with_no_labels_are_refused(tmp_path):
    (tmp_path / "faces.csv").write_text("image,x,y,width,height\n")
    with pytest.raises(InputError, match="no boxes"):
        read_labels(tmp_path)


@pytest.mark.parametrize(("text", "cause"), [("", "no 'camera_matrix'"), ("a:\n\tb: 1", "line 2")])
def test_a_wrong_calibration_is_refused_in_one_line(tmp_path, text, cause):
    (tmp_path / "lens.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"^[^\n]*{cause}[^\n]*$"):
        read_camera(tmp_path / "lens.yaml")
