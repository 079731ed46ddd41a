"""Two hobby servos and a webcam that look at people, with no ROS. Fill in `send`, then run it.

The servos must be at their middle when it starts. Ctrl-C turns them back there.
"""

import time

from lp_attention import Attention, Settings
from lp_attention.media.live_camera import LiveCamera, camera_frames

SETTINGS = {
    "head.command": "position_array",
    "head.feedback": False,
    "head.pan_sign": 1,  # 1 if a positive pan looks left, or else -1
    "head.tilt_sign": 1,  # 1 if a positive tilt looks up, or else -1
    "head.pan_limits": (-1.2, 1.2),
    "head.tilt_limits": (-0.5, 0.5),
    "camera.source": "0",  # the webcam's number, or a stream's URL
    "camera.hfov_deg": 70,
}
PERIOD = 0.02


def send(pan, tilt):
    """Move the servos to these angles, in radians from their middle.

    With gpiozero's AngularServo, for example: `pan_servo.angle = math.degrees(pan)`.
    """
    print(f"pan {pan:+.3f}  tilt {tilt:+.3f}")


def steer(gaze):
    """Wait for the next of 50 ticks a second, and send its setpoint if there is one."""
    time.sleep(PERIOD - time.monotonic() % PERIOD)
    if command := gaze.command(time.monotonic()):
        send(*command.positions[0])


def main():
    settings = Settings().updated(SETTINGS)
    attention, camera = Attention(settings), LiveCamera(lambda: camera_frames(settings.source))
    gaze, said = attention.gaze, ""
    try:
        while True:
            if shot := camera.take():
                attention.step(shot.pixels, shot.arrived)
            steer(gaze)
            if (status := camera.problem or gaze.status(time.monotonic()).reason) != said:
                print(said := status)
    except KeyboardInterrupt:
        # Setting the mode also ends a safety stop.
        gaze.mode = "idle"
        gaze.home(began := time.monotonic())
        while gaze.head.busy(time.monotonic()) or time.monotonic() < began + 1:
            steer(gaze)
    finally:
        camera.close()


if __name__ == "__main__":
    main()
