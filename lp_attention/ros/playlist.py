"""Which topics of a bag are played, and as what. No command topic can be among them."""

from __future__ import annotations

from lp_attention.media import bags
from lp_attention.media.replay import choose_topics, joint_topic
from lp_attention.media.video import Note
from lp_attention.ros.interface import (
    CAMERA_INFO,
    COMPRESSED,
    CORTICAL,
    IMAGE,
    JOINT_STATES,
    ODOMETRY,
    SAMPLING,
    TF,
    TF_STATIC,
    Topic,
)
from lp_attention.ros.settings import NodeSettings


def playlist(bag: bags.Bag, settings: NodeSettings, note: Note) -> dict[str, Topic]:
    """Our topic for each of the bag's that is played. The first holds the pictures."""
    wanted = "/" + settings.bag.topic.strip("/")
    cortical = {
        name: info
        for name in bag.of_type(bags.IMAGE)
        if (info := name.removesuffix(CORTICAL.name) + SAMPLING.name) in bag.of_type(SAMPLING.type)
    }
    chosen = [name for name in cortical if f"/{name}".endswith(wanted)]
    if chosen or (cortical and not settings.bag.topic and not bag.cameras()):
        image = (chosen or list(cortical))[0]
        topics = {image: CORTICAL, cortical[image]: SAMPLING}
        topics[joint_topic(bag, settings, note)] = JOINT_STATES
    else:
        camera, info, joints, odometry = choose_topics(bag, settings, note, settings.bag.topic)
        image_topic = IMAGE if bag.topics[camera].type == bags.IMAGE else COMPRESSED
        topics = {camera: image_topic, info: CAMERA_INFO, joints: JOINT_STATES, odometry: ODOMETRY}
    topics |= {name: TF_STATIC if "static" in name else TF for name in bag.of_type(bags.TF)}
    topics.pop("", None)
    return topics
