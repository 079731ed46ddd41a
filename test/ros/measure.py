"""Real-time figures of the nodes. Run it on an idle machine: python test/ros/measure.py --help.

The simulator is given Fast DDS's defaults, as a camera's driver would have.
"""

import argparse
import itertools
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from costs import AS_A_DRIVER, SIZES, cpu_seconds, encodings, joints, nodes, start
from graph import Graph, plain_room, ros_args, start_ros
from malformed import flood
from rig import assert_safe, header, stamp_of
from std_srvs.srv import SetBool

from lp_attention.ros import interface
from lp_attention.ros.messages import image_message
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator


def queued_seconds(process):
    """For which its main thread was ready to run, but had no core."""
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[1]) / 1e9


def megabytes(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def stamps(graph, topic):
    """The stamps that arrive on a topic, each with its time of arrival."""
    arrivals = {}
    graph.subscribe(topic, lambda data: arrivals.setdefault(data[4:12], time.monotonic()), raw=True)
    return arrivals


def watch(graph, seconds, frames, clouds):
    """Frames sent, those that gave no candidates, and the ms from each frame's sending to them."""
    frames.clear()
    graph.spin(seconds)
    sent = dict(frames)
    graph.spin(0.3)
    delays = [1e3 * (clouds[stamp] - sent[stamp]) for stamp in sent if stamp in clouds]
    for stamp in sent:
        clouds.pop(stamp, None)
    return len(sent), len(sent) - len(delays), np.percentile(delays or [np.nan], [50, 95])


def soak(graph, scene, args):
    """`live` turning a --head in front of looped footage: a line for each tenth of the time."""
    frames, clouds = stamps(graph, interface.CAMERA_INFO), stamps(graph, interface.FACES)
    costs, seconds, settings = [], args.seconds, {"head.command": args.head}

    def note_cost(report):
        values = {pair.key: pair.value for pair in report.status[0].values}
        if (
            report.status[0].name == f"{graph.namespace[1:]}/logpolar"
            and "latency p95 (ms)" in values
        ):
            costs.append([float(values[f"latency {x} (ms)"]) for x in ("median", "p95")])

    graph.subscribe(interface.DIAGNOSTICS, note_cost)
    head = [sys.executable, str(Path(__file__).with_name("footage.py")), str(args.footage)]
    size = {"sim.width": args.size[0], "sim.height": args.size[1], "sim.people": 1}
    graph.run("sim_head", [*AS_A_DRIVER, *head, *ros_args(graph.namespace, settings | size, ())])
    live = start(graph, "live", settings)
    graph.wait(lambda: len(clouds) > 90)
    for part in range(1, 11):
        costs.clear()
        used, queued = cpu_seconds(live), queued_seconds(live)
        sent, lost, (_, whole) = watch(graph, seconds / 10, frames, clouds)
        median, p95 = np.median(costs, axis=0)
        cpu = 1e3 * (cpu_seconds(live) - used) * seconds / (seconds + 3) / sent
        print(
            f"{part * seconds / 10:5.0f} s: {lost} of {sent} frames lost; in live {median:.2f} ms, "
            f"p95 {p95:.2f}; with rendering and DDS p95 {whole:.1f}; "
            f"CPU {cpu:.2f} ms a frame; waited for a core {queued_seconds(live) - queued:.1f} s; "
            f"{megabytes(live):.1f} MB; {graph.values('sim_head').get('commands')} commands so far",
            flush=True,
        )
    print(graph.log)


def cameras(graph, scene, args):
    """`live` behind a plain rclpy camera: from the call of `publish` to its candidates' arrival."""
    simulator = Simulator(SimSettings())
    picture = simulator.render(simulator.advance(1.0)[-1])
    clouds = stamps(graph, interface.CANDIDATES)
    for tuning, prefix in (("our profile", ()), ("Fast DDS's defaults", AS_A_DRIVER)):
        live = start(graph, "live", {"head.command": "none"}, prefix)
        for size, reliable in itertools.product(SIZES[1:], (True, False)):
            message, frames = image_message(cv2.resize(picture, size), header(graph)), {}
            publisher = graph.publisher(interface.IMAGE, reliable=reliable)

            def publish(message=message, frames=frames, publisher=publisher):
                message.header = header(graph)
                frames[struct.pack("<iI", *stamp_of(message))] = time.monotonic()
                publisher.publish(message)

            timer = graph.node.create_timer(1 / 30, publish)
            graph.spin(2.5)
            sent, lost, (median, p95) = watch(graph, args.seconds, frames, clouds)
            print(
                f"{tuning}, {size[1]}p, {'reliable' if reliable else 'best-effort'}: "
                f"{lost} of {sent} lost; median {median:.1f} ms, p95 {p95:.1f}",
                flush=True,
            )
            graph.node.destroy_timer(timer)
            graph.node.destroy_publisher(publisher)
        live.terminate()
        graph.exit_status("live")


def recovery(graph, scene, args):
    """Seconds from good input to a person being attended again, and to an aim within 3°."""
    scene = {**scene, "sim.sway_deg": 6}
    errors, commands = map(graph.record, (interface.AIM_ERRORS, interface.COMMANDS["trajectory"]))
    clouds, attended = stamps(graph, interface.CANDIDATES), stamps(graph, interface.ATTENDED)

    def report(fault):
        began = time.monotonic()
        for record in (clouds, attended, errors):
            record.clear()
        flowing = min(graph.wait(lambda: clouds).values())
        found = min(graph.wait(lambda: attended).values())
        graph.wait(lambda: errors and errors[-1].data[0] < 3, lasting=1.0)
        aimed = time.monotonic() - 1.0
        print(
            f"{fault}: candidates after {flowing - began:.2f} s; from then, attended after "
            f"{max(found - flowing, 0):.2f} s and aimed after {aimed - flowing:.2f} s",
            flush=True,
        )

    for name in (*interface.PIPELINE, "view", "sim_head"):
        start(graph, name, scene)
    report("start")
    for name in list(graph.processes):
        graph.kill(name)
        graph.spin(2)
        start(graph, name, scene)
        report(f"{name} killed, and started 2 s later")
    graph.call(SetBool, "sim_head/camera_on", SetBool.Request(data=False))
    graph.spin(5)
    graph.call(SetBool, "sim_head/camera_on", SetBool.Request(data=True))
    report("camera stopped for 5 s")
    flood(graph, 1000)
    report("1,000 malformed messages")
    assert_safe(commands)
    print(f"All {len(commands)} commands were within the limits.")


def network(graph, scene, args):
    """A 1080p head in this network namespace, and the detector in another, 50 Mbit/s away."""
    scene = {**scene, "sim.width": 1920, "sim.height": 1080, "sim.sway_deg": 10}
    frames, clouds = stamps(graph, interface.CAMERA_INFO), stamps(graph, interface.CANDIDATES)
    errors = graph.record(interface.AIM_ERRORS)
    for name in ("sim_head", "logpolar", "gaze_controller"):
        start(graph, name, scene)
    start(graph, "detector", scene, ["ip", "netns", "exec", "remote", "sh", "-c", _ALONE, "-"])
    graph.wait(lambda: len(clouds) > 90)

    def link_bytes():
        line = next(x for x in Path("/proc/net/dev").read_text().splitlines() if "robot:" in x)
        return np.array(line.split(":")[1].split(), float)[[8, 0]]

    errors.clear()
    seconds = args.seconds
    before, queued = link_bytes(), queued_seconds(graph.processes["sim_head"])
    sent, lost, (median, p95) = watch(graph, seconds, frames, clouds)
    out, back = (link_bytes() - before) * seconds / (seconds + 0.3) / sent
    starved = (queued_seconds(graph.processes["sim_head"]) - queued) / (seconds + 0.3)
    error = np.sqrt(np.mean([message.data[0] ** 2 for message in errors]))
    print(
        f"{sent / seconds:.1f} Hz, {lost} of {sent} frames lost; {out:.0f} bytes a frame out and "
        f"{back:.0f} back; frame to candidates {median:.1f} ms, p95 {p95:.1f}; aim {error:.2f}° RMS"
    )
    print(f"The rate is the simulator's, which waited for a core {starved:.0%} of the time.")


# Shared memory of its own, or Fast DDS would take the other side for the same computer.
_ALONE = 'mount -t tmpfs none /dev/shm && exec "$@"'
_LINK = """set -e
mount -t tmpfs none /run; ip netns add remote
ip link add robot type veth peer name remote netns remote
join() { $1 ip link set lo up; $1 ip address add $3/24 dev $2; $1 ip link set $2 up
  $1 ip route add 224.0.0.0/4 dev $2
  $1 tc qdisc add dev $2 root tbf rate 50mbit burst 16kb latency 100ms; }
join "" robot 10.77.0.1; join "ip netns exec remote" remote 10.77.0.2
exec "$@" --linked"""
_MEASURES = {
    "soak": (soak, 1200),
    "cameras": (cameras, 10),
    "nodes": (nodes, 8),
    "encodings": (encodings, 8),
    "joints": (joints, 8),
    "recovery": (recovery, 0),
    "network": (network, 20),
}


def main():
    listing = "\n".join(f"{name:10}{job.__doc__}" for name, (job, _) in _MEASURES.items())
    parser = argparse.ArgumentParser(epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=_MEASURES)
    parser.add_argument("--seconds", type=float, help="how long to watch")
    parser.add_argument("--footage", type=Path, help="a video of people, or a folder of them")
    parser.add_argument("--size", type=int, nargs=2, default=SIZES[1], help="width and height")
    parser.add_argument("--head", choices=interface.COMMANDS, default="trajectory")
    parser.add_argument("--linked", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    job, seconds = _MEASURES[args.measure]
    args.seconds = args.seconds or seconds
    if job in (soak, nodes, encodings, joints) and not args.footage:
        parser.error(f"{args.measure} needs --footage")
    if job is network and not args.linked:
        # Needs root. Both namespaces are new, and reach nothing but each other.
        command = ["unshare", "--net", "--mount", "sh", "-c", _LINK, "-", sys.executable, *sys.argv]
        sys.exit(subprocess.call(command))
    start_ros("SUBNET" if args.linked else "LOCALHOST")
    with (
        tempfile.TemporaryDirectory() as name,
        Graph(Path(name), tuned=job in (soak, recovery, network)) as graph,
    ):
        scene = {"sim.people": 1, "sim.rooms": plain_room(Path(name) / "room"), "mode": "track"}
        job(graph, scene, args)


if __name__ == "__main__":
    main()
