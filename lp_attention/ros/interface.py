"""Every node's topics, services and parameters. The nodes and the reference are built from this."""

from __future__ import annotations

from typing import NamedTuple


class Topic(NamedTuple):
    """A topic, service or action, by its default name."""

    name: str
    type: str
    doc: str
    latched: bool = False
    """Whether the last message is kept for those who subscribe later."""


class NodeInterface(NamedTuple):
    """What a node offers. Parameters are named in full or by prefix."""

    name: str
    doc: str
    subscribes: tuple[Topic, ...]
    publishes: tuple[Topic, ...]
    parameters: tuple[str, ...]
    services: tuple[Topic, ...] = ()


_IMAGE, _CLOUD = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
_POINT, _TEXT = "geometry_msgs/msg/PointStamped", "std_msgs/msg/String"
_JOINTS, _TRIGGER = "sensor_msgs/msg/JointState", "std_srvs/srv/Trigger"
_POSE, _TF = "geometry_msgs/msg/PoseStamped", "tf2_msgs/msg/TFMessage"

IMAGE = Topic("image_raw", _IMAGE, "The camera's frames, reliable or best-effort.")
COMPRESSED = Topic(
    "image_raw/compressed",
    "sensor_msgs/msg/CompressedImage",
    "JPEG or PNG frames, in place of `image_raw` with `image_transport: compressed`.",
)
CAMERA_INFO = Topic("camera_info", "sensor_msgs/msg/CameraInfo", "The calibration. Optional.")
JOINT_STATES = Topic("joint_states", _JOINTS, "The head's joints, in any order and among others.")
DEPTH = Topic(
    "depth/image_rect", _IMAGE, "A depth image that is registered to the camera's. Optional."
)
ODOMETRY = Topic("odom", "nav_msgs/msg/Odometry", "The pose of a mobile base. Optional.")
DESCRIPTION = Topic(
    "robot_description", _TEXT, "A URDF, whose limits narrow the head's.", latched=True
)
TF = Topic("/tf", _TF, "Moving frames, where tf2_msgs is installed.")
TF_STATIC = Topic("/tf_static", _TF, "The bag's fixed frames.", latched=True)
CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock", "The bag's time.")

CORTICAL = Topic("cortical/image", _IMAGE, "Rings, fovea and spots in one bgr8 or mono8 image.")
SAMPLING = Topic("cortical/info", _TEXT, "JSON: the grid, camera and look of a cortical image.")
OWNERSHIP = Topic("cortical/ownership", _IMAGE, "Both eyes' ownership maps; dark is occluded.")
CANDIDATES = Topic("candidates", _CLOUD, "One cloud for each cortical image, even if empty.")
CONTEXT = Topic("candidates/info", _TEXT, "JSON: the camera, and how far the picture shifted.")
FOVEA = Topic("fovea", _POINT, "Where the software fovea goes next.")
PLAN = Topic("fovea/plan", _TEXT, "JSON: the whole next look. While fresh, it outranks `fovea`.")
FACES = Topic("faces", _CLOUD, "The confirmed faces of each frame, with ids and eyes, in pixels.")
IN_VIEW = Topic(
    "in_view", _CLOUD, "As `faces`, for everyone in view: the box of the face, or else of the head."
)
DETECTIONS = Topic(
    "detections",
    "vision_msgs/msg/Detection2DArray",
    "The same faces with ids and 3D positions, where vision_msgs is installed.",
)
PEOPLE = Topic("people", _CLOUD, "Everyone remembered, in `head.base_frame`.")
TRACKS = Topic(
    "tracks",
    "vision_msgs/msg/Detection3DArray",
    "The same with ids, sizes and where each face points, where vision_msgs is installed.",
)
EVENTS = Topic(
    "events",
    _TEXT,
    'JSON: `{"event", "id", "stamp"}`. `arrived` and `left` come once a visit; also `attended`, '
    "`facing`, `turned_away`, `started_speaking` and `stopped_speaking`.",
)
FACE_CROPS = Topic(
    "faces/cropped", _IMAGE, "Each face in the camera's own pixels. `frame_id` names the face."
)
HRI_TRACKED = Topic(
    "/humans/faces/tracked",
    "hri_msgs/msg/IdsList",
    "ROS4HRI: the faces in view, where hri_msgs is installed. Id 7 is `f00007`.",
)
HRI_ROI = Topic(
    "/humans/faces/ID/roi", "hri_msgs/msg/NormalizedRegionOfInterest2D", "ROS4HRI: a face's box."
)
HRI_CROPPED = Topic("/humans/faces/ID/cropped", _IMAGE, "ROS4HRI: its picture, 128×128.")
HRI_ALIGNED = Topic("/humans/faces/ID/aligned", _IMAGE, "ROS4HRI: the same, with the eyes level.")
HRI_LANDMARKS = Topic(
    "/humans/faces/ID/landmarks",
    "hri_msgs/msg/FacialLandmarks",
    "ROS4HRI: its two pupils. Other points have a confidence of 0.",
)
ATTEND = Topic(
    "attend",
    "std_msgs/msg/UInt32",
    "Follow this id in any mode but `idle`, until 0 comes or the person has left.",
)
ATTENDED = Topic("attended", _POINT, "The person being looked at, while there is one.")
GAZE = Topic("gaze", _POSE, "The optical frame, in `head.base_frame`.")
EXPLORED = Topic("explored", _CLOUD, "Reachable directions, and how long each has been unseen.")
LOOK_AT = Topic(
    "look_at",
    _POINT,
    "Look here now. In `head.base_frame` or the optical frame, or any frame with tf2.",
)
VOICE = Topic(
    "voice",
    _POSE,
    "While someone talks: a pose whose x axis points at the sound. In `head.base_frame` or the "
    "optical frame, or any frame with tf2.",
)
HEARD = Topic(
    "heard", _POSE, "The steadied direction of a voice, in `head.base_frame`, while there is one."
)
PRIORITY = Topic(
    "priority",
    _TEXT,
    'JSON: `{"id": 3, "weight": 2.0}` multiplies their claim on the gaze until they leave.',
)
REQUESTS = (VOICE, PRIORITY, ATTEND, LOOK_AT)
PAUSED = Topic("attention/paused", "std_msgs/msg/Bool", "True pauses the node.", latched=True)
DIAGNOSTICS = Topic(
    "/diagnostics",
    "diagnostic_msgs/msg/DiagnosticArray",
    "Rates, latency, drops and the reason for any silence, once a second.",
)
COMMANDS = {
    "trajectory": Topic(
        "head_controller/joint_trajectory",
        "trajectory_msgs/msg/JointTrajectory",
        "With `head.command: trajectory`. Reliable, zero stamp, zero end velocity.",
    ),
    "action": Topic(
        "head_controller/follow_joint_trajectory",
        "control_msgs/action/FollowJointTrajectory",
        "With `head.command: action`.",
    ),
    "position_array": Topic(
        "head_controller/commands",
        "std_msgs/msg/Float64MultiArray",
        "With `head.command: position_array`. Pan and tilt, streamed at 50 Hz.",
    ),
    "joint_state": Topic(
        "head_controller/joint_command",
        _JOINTS,
        "With `head.command: joint_state`. Positions, and positive speeds to reach them at.",
    ),
    "float64": Topic(
        "head_controller/pan/command",
        "std_msgs/msg/Float64",
        "With `head.command: float64`. Pan, streamed at 50 Hz.",
    ),
}
TILT_COMMAND = Topic("head_controller/tilt/command", "std_msgs/msg/Float64", "The same for tilt.")
_COMMANDS = (*COMMANDS.values(), TILT_COMMAND)

VIEW = Topic(
    "view/image",
    _IMAGE,
    "The camera image with each person's box and id. `view.debug` adds the fovea, candidates and "
    "eyes.",
)
RETINAL = Topic("view/retinal", _IMAGE, "The frame as the retina saw it.")
PANEL = Topic("view/panel", _IMAGE, "Camera, cortical and retinal views side by side.")
MARKERS = Topic(
    "view/markers",
    "visualization_msgs/msg/MarkerArray",
    "Remembered people, the gaze ray and explored space.",
)
AIM_ERRORS = Topic(
    "sim/aim_errors",
    "std_msgs/msg/Float64MultiArray",
    "The true angle from the optical axis to each person, in degrees.",
)

HOME = Topic("~/home", _TRIGGER, "Turn the head to `head.forward`, and hold it for a while.")
POINT_HEAD = Topic(
    "~/point_head",
    "control_msgs/action/PointHead",
    "An action: `look_at` with feedback and a result, where control_msgs is installed.",
)
PAUSE = Topic(
    "~/pause",
    _TRIGGER,
    "Brake the head, and pause every node in the namespace. It outlasts a restart.",
)
RESUME = Topic("~/resume", _TRIGGER, "End the pause.")
ASSUME_HOME = Topic(
    "~/assume_home", _TRIGGER, "Say that a head without feedback is at `head.forward`."
)
CAMERA_ON = Topic("~/camera_on", "std_srvs/srv/SetBool", "False stops the frames, to try a fault.")

_FRAMES = ("image_transport", "topics.image")
_MOUNT = ("camera.on_head", "camera.position", "camera.yaw_deg", "camera.pitch_deg")
_HEAD = ("head.", *_MOUNT, "topics.joint_states", "topics.command")

LOGPOLAR = NodeInterface(
    "logpolar",
    "Samples the newest frame through the retina. With no word on `fovea`, it looks at the middle. "
    "With `camera.source` it opens the camera itself, and publishes `image_raw` while that has a "
    "subscriber.",
    (IMAGE, COMPRESSED, CAMERA_INFO, FOVEA, PLAN),
    (CORTICAL, SAMPLING),
    ("managed", "retina.", "camera.", *_FRAMES, "topics.camera_info"),
)
DETECTOR = NodeInterface(
    "detector",
    "Searches each cortical image. It takes the grid from `cortical/info`, and needs no camera.",
    (CORTICAL, SAMPLING),
    (CANDIDATES, CONTEXT, OWNERSHIP),
    ("managed", "detector."),
)
GAZE_CONTROLLER = NodeInterface(
    "gaze_controller",
    "Remembers people, and aims the fovea and the head. It also reads `camera_info` behind another "
    "detector, and the camera's frames while a crop has a subscriber.",
    (CANDIDATES, CONTEXT, JOINT_STATES, ODOMETRY, DESCRIPTION, DEPTH, *REQUESTS),
    (*_COMMANDS, FOVEA, PLAN, FACES, IN_VIEW, FACE_CROPS, DETECTIONS, PEOPLE, TRACKS, EVENTS,
     ATTENDED, GAZE, EXPLORED, HRI_TRACKED, HEARD, HRI_ROI, HRI_CROPPED, HRI_ALIGNED,
     HRI_LANDMARKS, PAUSED),
    ("managed", "mode", "gaze.", *_HEAD, "topics.depth"),
    (HOME, ASSUME_HOME, PAUSE, RESUME, POINT_HEAD),
)  # fmt: skip
VIEWER = NodeInterface(
    "view",
    "Draws pictures and markers. It subscribes only to what its own subscribers need.",
    (
        IMAGE,
        COMPRESSED,
        CORTICAL,
        SAMPLING,
        OWNERSHIP,
        CANDIDATES,
        FACES,
        IN_VIEW,
        PEOPLE,
        GAZE,
        EXPLORED,
        HEARD,
    ),
    (VIEW, RETINAL, PANEL, MARKERS),
    ("view.", *_FRAMES),
)
SIM_HEAD = NodeInterface(
    "sim_head",
    "A pan/tilt head with a late, noisy camera, among photos. `head.*` describes the true head.",
    _COMMANDS,
    (IMAGE, COMPRESSED, CAMERA_INFO, JOINT_STATES, ODOMETRY, DESCRIPTION, TF, VOICE, AIM_ERRORS),
    ("sim.", "head.", *_MOUNT, "image_transport"),
    (CAMERA_ON,),
)
BAG_PLAYER = NodeInterface(
    "bag_player",
    "Plays one camera or the cortical images of a bag, with all else that gaze reads. It plays no "
    "head commands.",
    (),
    (IMAGE, COMPRESSED, CAMERA_INFO, CORTICAL, SAMPLING, JOINT_STATES, ODOMETRY, DESCRIPTION, DEPTH,
     *REQUESTS, TF, TF_STATIC, CLOCK),
    ("bag.",),
)  # fmt: skip
RECORDER = NodeInterface(
    "recorder",
    "Writes an mcap bag of the camera or the cortical images, all else that gaze reads, and its "
    "events, faces and head commands.",
    (IMAGE, COMPRESSED, CAMERA_INFO, CORTICAL, SAMPLING, JOINT_STATES, ODOMETRY, DEPTH,
     *REQUESTS, TF, TF_STATIC, EVENTS, FACES,
     *(topic for topic in _COMMANDS if topic != COMMANDS["action"])),
    (),
    ("record.", "head.command", "image_transport", "topics."),
)  # fmt: skip
CALIBRATOR = NodeInterface(
    "calibrate",
    "Moves the head a little and watches the picture, for `lp_attention calibrate`.",
    (IMAGE, COMPRESSED, CAMERA_INFO, JOINT_STATES, DESCRIPTION),
    _COMMANDS,
    (*_HEAD, *_FRAMES, "topics.camera_info"),
)
NODES = (LOGPOLAR, DETECTOR, GAZE_CONTROLLER, VIEWER, SIM_HEAD, BAG_PLAYER, RECORDER, CALIBRATOR)

PIPELINE = (LOGPOLAR.name, DETECTOR.name, GAZE_CONTROLLER.name)

ADJUSTABLE = {
    GAZE_CONTROLLER.name: (
        "mode",
        "head.pan_limits",
        "head.tilt_limits",
        "head.max_speed",
        "head.max_acceleration",
        "head.yield_time",
        "gaze.dead_zone_deg",
        "gaze.quick_turns",
        "gaze.dwell",
        "gaze.glance_interval",
        "gaze.speaking_weight",
        "gaze.new_weight",
        "gaze.facing_weight",
        "gaze.near_weight",
        "gaze.waiting_weight",
        "gaze.min_score",
        "gaze.distance_range",
        "gaze.ignored_directions",
        "gaze.max_work",
        "gaze.look_at_time",
        "gaze.hidden_time",
        "gaze.memory_time",
    ),
    VIEWER.name: ("view.",),
}
"""The parameters that can be set while a node runs. The others are read-only."""


def among(name: str, names: tuple[str, ...]) -> bool:
    """Whether a parameter is one of these, or has one of them as its prefix."""
    return any(name.startswith(each) if each.endswith(".") else name == each for each in names)
