import os

import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.media.images import ImageFolder, read_image, write_image

Image = pytest.importorskip("PIL.Image")
ImageOps = pytest.importorskip("PIL.ImageOps")

RGB = np.array([[(220, 30, 30), (30, 220, 30)], [(30, 30, 220), (240, 240, 240)]], np.uint8)
RGB = RGB.repeat(16, axis=0).repeat(32, axis=1)


def differs(image, rgb):
    return np.abs(image[..., ::-1].astype(int) - np.asarray(rgb))[8::16, 8::16].max()


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tif", ".webp", ".bmp", ".ppm"])
def test_each_format_gives_bgr(tmp_path, suffix):
    path = tmp_path / f"naïve name{suffix}"
    Image.fromarray(RGB).save(path)
    assert differs(read_image(path), RGB) < 8


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "1", "CMYK"])
def test_each_colour_mode_gives_what_pillow_shows(tmp_path, mode):
    path = tmp_path / ("a.jpg" if mode == "CMYK" else "a.png")
    Image.fromarray(RGB).convert(mode).save(path)
    with Image.open(path) as shown:
        assert differs(read_image(path), shown.convert("RGB")) < 5
    assert read_image(path, grey=True).shape == RGB.shape[:2]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_its_exif_tag_says(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif, quality=95)
    with Image.open(tmp_path / "a.jpg") as stored:
        assert differs(read_image(tmp_path / "a.jpg"), ImageOps.exif_transpose(stored)) < 3


def test_what_is_transparent_becomes_grey_whatever_colour_it_hides(tmp_path):
    alpha = np.full(RGB.shape[:2], 255, np.uint8)
    alpha[:16] = 0
    Image.fromarray(np.dstack([RGB, alpha])).save(tmp_path / "a.png")
    image = read_image(tmp_path / "a.png")
    assert (image[:16] == 128).all()
    assert np.array_equal(image[16:, :, ::-1], RGB[16:])


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_a_16_bit_file_is_scaled_by_the_bits_that_it_uses(tmp_path, white):
    cv2.imwrite(str(tmp_path / "a.png"), np.rint(RGB[..., ::-1] / 255 * white).astype(np.uint16))
    assert differs(read_image(tmp_path / "a.png"), RGB) == 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp", ".pgm", ".gif"])
def test_each_format_is_refused_by_the_size_in_its_header(tmp_path, monkeypatch, suffix):
    Image.new("L", (300, 200)).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr("lp_attention.retina.camera.MAX_PIXELS", 300 * 200 - 1)
    with pytest.raises(InputError, match="300×200 is above the limit"):
        read_image(tmp_path / f"a{suffix}")


def test_a_folder_gives_its_images_in_natural_order_and_counts_the_rest(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "loop").symlink_to(tmp_path)
    for name in ("10.PNG", "9.jpg", "more/1.png", ".hidden.png"):
        Image.fromarray(RGB).save(tmp_path / name)
    for name in ("notes.txt", "broken.jpg"):
        (tmp_path / name).write_text("hello")
    folder = ImageFolder(tmp_path)
    assert [path.name for path, _ in folder.read()] == ["9.jpg", "10.PNG", "1.png"]
    assert {path.name for path in folder.skipped} == {"notes.txt", "broken.jpg"}


def test_a_picture_that_cannot_be_written_is_named(tmp_path):
    for path in (tmp_path / "a.txt", tmp_path / "nowhere" / "a.png"):
        with pytest.raises(InputError, match=path.name):
            write_image(path, RGB)
    assert not list(tmp_path.iterdir())


def test_reading_an_image_leaves_standard_error_alone(tmp_path, monkeypatch, capfd):
    def decode(*arguments, real=cv2.imdecode):
        os.write(2, b"from another thread")
        return real(*arguments)

    Image.fromarray(RGB).save(tmp_path / "a.png")
    monkeypatch.setattr(cv2, "imdecode", decode)
    read_image(tmp_path / "a.png")
    assert capfd.readouterr().err == "from another thread"
