import pytest

from lp_attention.core.errors import InputError
from lp_attention.training.faces.labels import read_labels
from lp_attention.training.tables import read_table


def labels(folder, text):
    (folder / "faces.csv").write_bytes(text.encode())
    return {path.name: boxes.tolist() for path, boxes in read_labels(folder).items()}


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,width,height\né.jpg,1.5,2,4,6\n",
        "\ufeffImage, X, Y, Width, Height\r\n\r\né.jpg , 1.5, 2, 4, 6\r\n,,,,\r\n",
        "sep=;\nimage;x;y;width;height;\né.jpg;1,5;2;4;6;\n",
        'Faces, 2024\n"height"\t"note"\t"image"\t"x"\t"y"\t"width"\n6\ta, b\té.jpg\t1.5\t2\t4',
    ],
)
def test_a_table_means_the_same_however_it_was_saved(tmp_path, text):
    assert labels(tmp_path, text) == {"é.jpg": [[3.5, 5, 4, 6]]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,NaN,2,3,4", "x must be a number, not 'NaN'"),
        ("a.jpg,1,2,inf,4", "width must be a number"),
        ("a.jpg,1,2,-3,4", "negative"),
        ("a.jpg,1,5,2,3,4", "6 cells for 5 columns"),
        ('a.jpg,"1,234",2,3,4', "ambiguous"),
        (",1,2,3,4", "no image"),
    ],
)
def test_a_row_that_is_no_box_is_refused_by_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"faces.csv, line 3: .*{cause}"):
        labels(tmp_path, f"image,x,y,width,height\nb.jpg,1,2,3,4\n{row}\n")


def test_the_column_of_text_may_have_another_name(tmp_path):
    (tmp_path / "a.csv").write_text("Frame;Kind\n3;face\n4;\n")
    rows = read_table(tmp_path / "a.csv", ["frame"], text="kind")
    assert next(rows)[:2] == ("face", (3,))
    with pytest.raises(InputError, match="line 3: it names no kind"):
        next(rows)
