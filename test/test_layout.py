"""Each package imports only from those above it in docs/layout.md."""

import ast
from pathlib import Path

import lp_attention

ROWS = (
    "core", "retina", "detection", "head", "people", "fovea", "gaze", "profiles", "settings",
    "attention", "wire", "media", "sim", "training", "evaluation", "ros", "cli",
    "__init__", "__main__",
)  # fmt: skip
ROOT = Path(lp_attention.__file__).parent


def imports():
    """Each file's package, with each module that it imports."""
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, package, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((path, package, f"{node.module}.{a.name}") for a in node.names)


def test_imports_only_go_up():
    ours = [(path, p, name) for path, p, name in imports() if name.startswith("lp_attention.")]
    assert len(ours) > 500
    assert not [
        (str(path), name)
        for path, package, name in ours
        if name.split(".")[1] not in ROWS[: ROWS.index(package) + 1]
    ]


def test_only_the_ros_package_imports_ros():
    def is_ros(name):
        top = name.partition(".")[0]
        return top.endswith(("_msgs", "_srvs", "_interfaces", "_ros")) or top in ("rclpy", "launch")

    assert {package for _, package, name in imports() if is_ros(name)} == {"ros"}
