import array
import struct
import tracemalloc
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from camera_messages import COLOUR, EVERY_ENCODING, image_message

from lp_attention import Attention
from lp_attention.core.errors import InputError
from lp_attention.retina.encodings import ENCODINGS, Decoder

# Flat blocks of colour, so that a swapped channel shows and halved chroma does not.
COLOURS = np.array([[(200, 40, 30), (30, 190, 60)], [(50, 60, 220), (230, 230, 90)]], np.uint8)
CHART = COLOURS.repeat(16, axis=0).repeat(24, axis=1)


def decoded(message):
    return Decoder().decode(message).bgr().astype(int)


def block_middles(image):
    return image[8::16, 12::24]


def compressed(image, suffix, label):
    return SimpleNamespace(
        format=label, data=array.array("B", cv2.imencode(suffix, image)[1].tobytes())
    )


def test_these_tests_cover_every_encoding():
    assert set(EVERY_ENCODING) == set(ENCODINGS)


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", EVERY_ENCODING)
def test_each_encoding_gives_the_colours_that_were_sent(encoding, padding):
    expected = COLOURS if encoding in COLOUR else (COLOURS @ (0.114, 0.587, 0.299))[..., None]
    image = decoded(image_message(CHART, encoding, padding=padding))
    assert image.shape == CHART.shape
    assert np.abs(block_middles(image) - expected).max() <= 2


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", ["rgb16", "bgra16", "bayer_grbg16"])
def test_white_is_white_however_many_of_16_bits_are_used(encoding, big_endian, bits):
    image = decoded(image_message(CHART, encoding, bits=bits, big_endian=big_endian))
    assert np.abs(block_middles(image) - COLOURS).max() <= 1


def test_every_encoding_gives_the_same_face_position_as_bgr8(portrait):
    attention = Attention()

    def face_in(message):
        attention.reset()
        pixels, rgb = Decoder().decode(message)
        for index in range(15):
            faces = attention.step(pixels, index / 30, rgb=rgb).faces
        face = max(faces, key=lambda face: face.score)
        return np.array([face.x + face.width / 2, face.y + face.height / 2])

    reference = face_in(image_message(portrait, "bgr8"))
    assert np.abs(reference - (225, 120)).max() < 15
    messages = {name: image_message(portrait, name, padding=4, bits=12) for name in EVERY_ENCODING}
    messages |= {suffix: compressed(portrait, suffix, "") for suffix in (".jpg", ".png")}
    errors = {
        name: np.abs(face_in(message) - reference).max() for name, message in messages.items()
    }
    assert {name: error for name, error in errors.items() if error > 4} == {}
    assert all(errors[name] == 0 for name in ("rgb8", "bgra8", "rgb16", "8UC3", ".png"))


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "rgba8", "mono8", "8UC3"])
@pytest.mark.parametrize("padding", [0, 5])
def test_common_encodings_are_read_in_place(encoding, padding):
    message = image_message(CHART, encoding, padding=padding)
    assert np.shares_memory(Decoder().decode(message).pixels, np.frombuffer(message.data, np.uint8))


def test_a_12_bit_camera_does_not_flicker_when_its_brightest_pixel_comes_and_goes():
    decoder, walls = Decoder(), []
    for index in range(100):
        scene = np.full((32, 32, 3), 40, np.uint8)
        scene[:4] = 70 if index % 25 == 0 else 55  # Just above and below the top of 10 bits.
        walls.append(decoder.decode(image_message(scene, "mono16", bits=12)).pixels[-1, -1])
    assert set(walls) == {40}


def test_one_frame_of_noise_does_not_darken_a_10_bit_camera_for_good():
    decoder = Decoder()
    decoder.decode(image_message(CHART, "bgr16", bits=16))
    frames = [decoder.decode(image_message(CHART, "bgr16", bits=10)) for _ in range(20)]
    assert np.array_equal(frames[-1].pixels, CHART)


@pytest.mark.parametrize(("encoding", "step"), [("nv21", 72), ("nv21", 96), ("nv24", 144)])
def test_a_planar_step_may_count_the_chroma_too(encoding, step):
    message = image_message(CHART, encoding)
    message.step = step
    assert np.abs(block_middles(decoded(message)) - COLOURS).max() <= 2


@pytest.mark.parametrize(
    "label", ["", "jpg", "rgb8; jpeg compressed bgr8", "bgr8; tiff compressed "]
)
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff"])
def test_compressed_images_are_read_whatever_the_format_says(suffix, label):
    assert np.abs(block_middles(decoded(compressed(CHART, suffix, label))) - COLOURS).max() <= 4


def test_a_compressed_bayer_mosaic_gets_its_colours_back():
    mosaic = np.frombuffer(image_message(CHART, "bayer_gbrg8").data, np.uint8).reshape(32, 48)
    image = decoded(compressed(mosaic, ".png", "bayer_gbrg8; png compressed "))
    assert np.array_equal(block_middles(image), COLOURS)


def test_a_compressed_16_bit_image_is_scaled():
    message = compressed(CHART.astype(np.uint16) * 257, ".png", "bgr16; png compressed bgr16")
    assert np.array_equal(decoded(message), CHART)


@pytest.mark.parametrize("name", ["16UC1", "32FC1", "16UC1; compressedDepth png"])
def test_depth_is_refused_by_name(name):
    message = image_message(CHART, "mono16")
    message.encoding = name
    if ";" in name:
        message = compressed(CHART, ".png", name)
    with pytest.raises(InputError, match=f"'{name}' is a depth image"):
        Decoder().decode(message)


@pytest.mark.parametrize(
    "label", ["rgb8; tiff compressed ", "rgb8; jpeg compressed rgb8", "bgr8; jpeg compressed rgb8"]
)
def test_an_rgb_image_that_was_compressed_as_it_was_keeps_its_colours(label):
    message = compressed(CHART[..., ::-1], ".tiff" if "tiff" in label else ".jpg", label)
    assert np.abs(block_middles(decoded(message)) - COLOURS).max() <= 4


def test_infrared_is_read_from_a_chosen_topic_whose_name_is_not_depth():
    message = image_message(CHART, "mono16", bits=10)
    expected, message.encoding = decoded(message), "16UC1"
    for topic in ("/camera/ir/image_raw", "/depth/ir/image", "/thermal"):
        assert np.array_equal(Decoder(topic).decode(message).bgr(), expected)
    with pytest.raises(InputError, match="depth image"):
        Decoder("/camera/depth/image_raw").decode(message)


@pytest.mark.parametrize(
    ("sent", "padding", "claimed", "step"),
    [("bgr8", 0, "mono8", 48), ("bgr8", 16, "bgr8", 144), ("nv12", 16, "nv12", 48)],
)
def test_a_buffer_that_is_too_large_for_its_fields_is_named(sent, padding, claimed, step):
    message = image_message(CHART, sent, padding=padding)
    message.encoding, message.step = claimed, step
    with pytest.raises(InputError, match=f"{len(message.data)} bytes.*more than.*step × height"):
        Decoder().decode(message)


@pytest.mark.parametrize("encoding", ["mono8", "bgr8", "yuyv", "mono16", "nv12", "bayer_rggb8"])
@pytest.mark.parametrize(
    ("size", "buffer"),
    [((410, 308), (416, 320)), ((410, 308), (416, 308)), ((410, 308), (410, 320)),
     ((1366, 768), (1376, 770)), ((300, 200), (310, 204)), ((640, 360), (640, 368))],
)  # fmt: skip
def test_an_aligned_buffer_with_the_pictures_own_step_is_read_rightly_or_refused(
    encoding, size, buffer
):
    whole = np.random.default_rng(0).integers(0, 256, (*buffer[::-1], 3), np.uint8)
    message = image_message(whole[: size[1], : size[0]], encoding)
    expected, message.data = decoded(message), image_message(whole, encoding).data
    if buffer == (640, 368) and encoding != "nv12":
        assert np.array_equal(decoded(message), expected)
    with suppress(InputError):
        assert np.array_equal(decoded(message), expected)


def test_a_buffer_that_was_rounded_up_is_read():
    message = image_message(CHART, "bgr8")
    message.data.frombytes(bytes(100))
    assert np.array_equal(decoded(message), CHART)


@pytest.mark.parametrize(("label", "data"), [("h264", b"abc"), ("", b"\0\0\0\1\x67")])
def test_a_video_stream_in_a_compressed_image_is_named(label, data):
    with pytest.raises(InputError, match=r"video stream, such as H\.264"):
        Decoder().decode(SimpleNamespace(format=label, data=data))


def test_an_unknown_encoding_is_named_with_the_choices():
    message = image_message(CHART, "bgr8")
    message.encoding = "h264"
    with pytest.raises(InputError, match=r"'h264'.*bgr8.*nv24"):
        Decoder().decode(message)


def test_a_small_file_of_a_huge_image_is_refused_before_memory_is_taken():
    png = bytearray(cv2.imencode(".png", CHART)[1].tobytes())
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = bytearray(cv2.imencode(".jpg", CHART)[1].tobytes())
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = struct.pack(">HH", 9000, 9000)
    raw = image_message(CHART, "yuyv")
    raw.width = raw.height = 9000
    tracemalloc.start()
    for message in (raw, *(SimpleNamespace(format="", data=data) for data in (png, jpeg))):
        with pytest.raises(InputError, match=r"9000×9000.*64 megapixels"):
            Decoder().decode(message)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def test_malformed_messages_give_pixels_of_their_size_or_an_input_error():
    random, decoder, refused = np.random.default_rng(0), Decoder(), 0
    for _ in range(3000):
        width, height = map(int, random.integers(0, 9, 2))
        message = SimpleNamespace(
            encoding=str(random.choice(ENCODINGS)),
            width=width,
            height=height,
            step=int(random.choice([0, 2**32 - 1, *random.integers(1, 70, 4)])),
            is_bigendian=int(random.integers(2)),
            data=array.array("B", random.bytes(int(random.choice([0, 20, 100, 600])))),
        )
        try:
            pixels = decoder.decode(message).pixels
        except InputError:
            refused += 1
        else:
            assert pixels.shape[:2] == (height, width)
            assert pixels.dtype == np.uint8
    assert 500 < refused < 2950


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp", ".bmp", ".ppm"])
def test_a_compressed_image_that_is_cut_off_in_its_header_is_refused(suffix):
    data = cv2.imencode(suffix, CHART)[1].tobytes()
    for length in range(32):
        with pytest.raises(InputError):
            Decoder().decode(SimpleNamespace(format="", data=data[:length]))
