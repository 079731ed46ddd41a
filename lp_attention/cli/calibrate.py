"""`lp_attention calibrate`: measure a head and its camera, and write a profile."""

from __future__ import annotations

import argparse
import math
import os
import shlex
from pathlib import Path

from lp_attention.cli.options import add_settings_options, read_settings
from lp_attention.core.errors import InputError
from lp_attention.head.picture.calibration import Measured
from lp_attention.profiles import write_profile
from lp_attention.retina.camera import Camera
from lp_attention.ros.nodes.calibrate import CalibrateNode
from lp_attention.ros.runtime.process import running
from lp_attention.ros.settings import changed_values, widened

_NOTABLE_BACKLASH_DEG = 0.5
_AGREEMENT = 0.07
"""A camera_info whose focal length is this near the measured one is kept, with its distortion."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("head.yaml"),
        metavar="FILE",
        help="the profile to write (default: %(default)s)",
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    add_settings_options(parser)
    parser.epilog = (
        "The head turns about 7 degrees each way. Keep the scene still, with a face in the middle "
        "if you can. Remappings and parameters may follow --ros-args."
    )


def run(args: argparse.Namespace) -> int:
    output: Path = args.output
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise InputError(f"{output}: no file can be written there.")
    if output.exists() and not args.force:
        raise InputError(f"{output} exists. Choose another --output, or add --force.")
    defaults = widened(read_settings(args))
    with running(lambda: [CalibrateNode(defaults)], args.ros_args) as process:
        (node,) = process.nodes
        assert isinstance(node, CalibrateNode)
        print("The head will make a few small moves. Keep the scene still.", flush=True)
        process.spin()
        if process.interrupted:
            raise KeyboardInterrupt
        measured, namespace = node.result(), node.get_namespace()
        values = {**changed_values(node.settings), **node.remapped_topics(), **measured.settings()}
    values["camera.measured"], verdict = _judge_camera_info(node.reported, measured)
    report = [*_report(measured, node.settings.head.pan_sign), verdict]
    write_profile(output, values, "\n".join(["Measured by lp_attention calibrate.", *report]))
    print(*report, sep="\n")
    arguments = [f"head:={output}", *[f"namespace:={namespace}"] * (namespace != "/")]
    print(f"Wrote {output}. Next: ros2 launch lp_attention robot.launch.py {shlex.join(arguments)}")
    return 0


def _judge_camera_info(camera: Camera | None, measured: Measured) -> tuple[bool, str]:
    """Whether the measured field of view is to outrank camera_info, and why."""
    if camera is None:
        return True, "No valid camera_info came, so the measured field of view is used."
    spread = camera.width / 2 / camera.fx
    if abs(spread / math.tan(math.radians(measured.hfov_deg) / 2) - 1) < _AGREEMENT:
        return False, "camera_info agrees, and stays in use."
    claimed = math.degrees(2 * math.atan(spread))
    return True, f"camera_info claims {claimed:.0f} degrees, so it will be ignored."


def _report(measured: Measured, expected_pan_sign: int) -> list[str]:
    lines = [
        f"A positive pan looks {'left' if measured.pan_sign > 0 else 'right'}, "
        f"and a positive tilt looks {'up' if measured.tilt_sign > 0 else 'down'}.",
        f"The picture is turned {measured.roll_deg:.0f} degrees clockwise, "
        f"and spans {measured.hfov_deg:.1f} degrees.",
        f"Frames arrive {1e3 * measured.delay:.0f} ms after exposure, "
        f"and are stamped {1e3 * measured.stamp_offset:.0f} ms before it.",
    ]
    if (backlash := math.degrees(max(measured.backlash))) > _NOTABLE_BACKLASH_DEG:
        lines.append(f"The joints have {backlash:.1f} degrees of backlash, which limits the aim.")
    if measured.pan_sign != expected_pan_sign:
        lines.append(
            "A mirrored picture moves just as with a reversed pan joint. If text in the picture "
            "reads backwards, calibrate again with --set camera.mirrored=true."
        )
    if not measured.upright_known:
        lines.append(
            "No face showed which way is up. If the camera is turned half a circle from that, "
            "calibrate again with a face in view."
        )
    return lines
