"""The Foxglove layout, against the format that Foxglove exports and our own topics."""

import json
import re
from pathlib import Path

from lp_attention.ros.interface import DIAGNOSTICS, NODES

LAYOUT = Path(__file__).parents[1] / "foxglove" / "attention.json"


def panels(tree):
    if isinstance(tree, str):
        return [tree]
    assert tree["direction"] in ("row", "column") and 0 < tree["splitPercentage"] < 100
    return panels(tree["first"]) + panels(tree["second"])


def test_the_foxglove_layout_places_each_panel_once_and_names_only_our_topics():
    text = LAYOUT.read_text(encoding="utf-8")
    layout = json.loads(text)
    assert sorted(panels(layout["layout"])) == sorted(layout["configById"])
    ours = {f"/{topic.name}" for node in NODES for topic in (*node.publishes, *node.subscribes)}
    assert "/view/image" in (named := set(re.findall(r'"(/[^"]+)"', text)))
    assert named <= ours | {DIAGNOSTICS.name}
