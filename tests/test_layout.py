"""The rules of the tree's layout that no linter holds."""

import ast

from host_sim.paths import ML


def names_in(path):
    """Every variable, attribute and imported name in a module."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    return {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name")}


def test_only_the_platform_module_knows_the_host():
    assert [path.name for path in ML.rglob("*.py") if "host" in names_in(path)] == ["_platform.py"]
