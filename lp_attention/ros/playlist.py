"""Which topics of a bag are played, and as what. No command topic can be among them."""

from __future__ import annotations

from lp_attention.media import bags
from lp_attention.media.bag_topics import choose_topics, topics_beside
from lp_attention.media.video import Note
from lp_attention.ros.interface import (
    CAMERA_INFO,
    COMPRESSED,
    CORTICAL,
    DEPTH,
    IMAGE,
    JOINT_STATES,
    ODOMETRY,
    REQUESTS,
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
        found = topics_beside(bag, settings, note, image, cortical[image])
        topics = {found.camera: CORTICAL, found.info: SAMPLING}
    else:
        found = choose_topics(bag, settings, note, settings.bag.topic)
        raw = bag.topics[found.camera].type == bags.IMAGE
        topics = {found.camera: IMAGE if raw else COMPRESSED, found.info: CAMERA_INFO}
    topics |= {found.joints: JOINT_STATES, found.odometry: ODOMETRY, found.depth: DEPTH}
    requests = {topic.name: topic for topic in REQUESTS}
    topics |= {name: requests[kind] for name, kind in found.requests.items()}
    topics |= {name: TF_STATIC if "static" in name else TF for name in bag.of_type(bags.TF)}
    topics.pop("", None)
    return topics
