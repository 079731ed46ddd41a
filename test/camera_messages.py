"""Camera messages as drivers send them, written from the formats' definitions without OpenCV."""

import array
from types import SimpleNamespace

import numpy as np

_ORDERS = ("bgr", "rgb", "bgra", "rgba", "bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg")
_YUV = ("yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24")
COLOUR = (*(f"{order}{bits}" for order in _ORDERS for bits in (8, 16)), "8UC3", "8UC4", *_YUV)
EVERY_ENCODING = (*COLOUR, "mono8", "mono16", "8UC1")
_ALIASES = {
    "8UC1": "mono8",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}


def image_message(bgr, encoding, *, padding=0, bits=16, big_endian=False):
    """The fields of an Image. `bits` is how many a 16-bit encoding uses."""
    name = _ALIASES.get(encoding, encoding)
    planes = _yuv_planes(bgr, name) if name in _YUV else [_samples(bgr, name, bits, big_endian)]
    rows = [np.ascontiguousarray(plane).reshape(len(plane), -1).view(np.uint8) for plane in planes]
    width = rows[0].shape[1]
    padded = [
        np.pad(r, [(0, 0), (0, padding * r.shape[1] // width)], constant_values=255) for r in rows
    ]
    return SimpleNamespace(
        height=bgr.shape[0],
        width=bgr.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=width + padding,
        data=array.array("B", b"".join(plane.tobytes() for plane in padded)),
    )


def camera_info(
    width=640,
    height=480,
    *,
    k=None,
    p=None,
    d=(),
    model="plumb_bob",
    binning=(0, 0),
    roi=(0, 0, 0, 0),
):
    """The fields of a CameraInfo. `k` and `p` are fx, fy, cx, cy; `roi` is x, y, width, height."""

    def matrix(values, columns):
        full = np.zeros((3, columns))
        if values:
            full[0, 0], full[1, 1], full[0, 2], full[1, 2], full[2, 2] = *values, 1
        return full.ravel()

    return SimpleNamespace(
        height=height,
        width=width,
        distortion_model=model,
        d=np.array(d, float),
        k=matrix(k, 3),
        r=np.eye(3).ravel(),
        p=matrix(p, 4),
        binning_x=binning[0],
        binning_y=binning[1],
        roi=SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi))),
    )


def _samples(bgr, name, bits, big_endian):
    order = name.rstrip("168")
    channels = {letter: bgr[..., index] / 255 for index, letter in enumerate("bgr")}
    if order == "mono":
        values = _luma(*channels.values())
    elif order.startswith("bayer"):
        values = np.empty(bgr.shape[:2])
        for index, letter in enumerate(order[-4:]):
            row, column = divmod(index, 2)
            values[row::2, column::2] = channels[letter][row::2, column::2]
    else:
        values = np.dstack([channels.get(letter, np.ones(bgr.shape[:2])) for letter in order])
    if name.endswith("8"):
        return np.rint(values * 255).astype(np.uint8)
    return np.rint(values * (2**bits - 1)).astype(">u2" if big_endian else "<u2")


def _luma(b, g, r):
    return 0.114 * b + 0.587 * g + 0.299 * r


def _yuv_planes(bgr, name):
    """ITU-R BT.601, in the layouts of Video4Linux."""
    b, g, r = np.moveaxis(bgr / 255, 2, 0)
    luma = _luma(b, g, r)
    exact = (16 + 219 * luma, 128 + 224 * (b - luma) / 1.772, 128 + 224 * (r - luma) / 1.402)
    y, u, v = np.rint(exact).astype(np.uint8)
    return {
        "uyvy": lambda: [np.dstack([u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2]])],
        "yuyv": lambda: [np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])],
        "nv12": lambda: [y, np.dstack([u, v])[::2, ::2]],
        "nv21": lambda: [y, np.dstack([v, u])[::2, ::2]],
        "nv24": lambda: [y, np.dstack([u, v])],
    }[name]()
