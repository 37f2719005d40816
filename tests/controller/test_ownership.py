"""Each stage of the step writes its own part of the state and no other, on every path."""

import ast
import inspect
from typing import get_type_hints

import pytest

from controller import step
from controller.state import State

OWNED = {
    step._note_what_was_sent: {"sent"},
    step.sense: {"sensors"},
    step.run_estimator: {"estimate"},
    step.take_pose: {"estimate"},
    step.follow_ground: {"ground"},
    step.take_route: {"tracking"},
    step.track: {"tracking"},
    step.take_move: {"tracking"},
    step.note_goal: {"tracking"},
    step.assumed_pose: set(),
    step.run_monitors: {"monitors"},
    step.supervise: {"supervisor"},
    step.run_drive: {"drive"},
    step.steer: {"steering"},
    step.allocate: {"chassis"},
    step.report: set(),
}


def records_in(record):
    yield record
    for kind in get_type_hints(record).values():
        if getattr(kind, "_is_protocol", False):
            yield from records_in(kind)


PART_OF = {
    record: part for part, kind in get_type_hints(State).items() for record in records_in(kind)
}


def part_named(node, names):
    """The part of the state that an expression lies in, "state" for all of it, or None."""
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, ast.Attribute | ast.Subscript):
        outer = part_named(node.value, names)
        return node.attr if outer == "state" else outer
    return None


def pairs(target, value):
    if not isinstance(target, ast.Tuple):
        yield target, value
        return
    values = value.elts if isinstance(value, ast.Tuple) else [None] * len(target.elts)
    for each in zip(target.elts, values, strict=True):
        yield from pairs(*each)


def parts_written(function, given=()):
    """By the function, and by all that it calls. `given` has the parts of its arguments."""
    hints = get_type_hints(function)
    names = {name: "state" if kind is State else PART_OF.get(kind) for name, kind in hints.items()}
    names |= {name: part for name, part in zip(hints, given, strict=False) if part}
    nodes = [n for n in ast.walk(ast.parse(inspect.getsource(function))) if hasattr(n, "lineno")]
    written = set()
    for node in sorted(nodes, key=lambda node: node.lineno):
        if isinstance(node, ast.Assign | ast.AugAssign):
            for whole in getattr(node, "targets", None) or [node.target]:
                for target, value in pairs(whole, node.value):
                    if isinstance(target, ast.Name):
                        names[target.id] = part_named(value, names)
                    else:
                        written.add(part_named(target, names))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called = function.__globals__.get(node.func.id)
            if inspect.isfunction(called) and called.__module__.startswith("controller."):
                written |= parts_written(called, [part_named(arg, names) for arg in node.args])
    return written - {None}


@pytest.mark.parametrize("stage", OWNED, ids=lambda stage: stage.__name__)
def test_a_stage_writes_its_own_part_alone(stage):
    assert parts_written(stage) == OWNED[stage]


def test_every_part_has_an_owner():
    assert set().union(*OWNED.values()) == set(get_type_hints(State))


def test_a_write_through_an_alias_or_a_call_is_seen():
    assert parts_written(step._fail_safe) == {"supervisor", "drive", "chassis"}


def test_the_estimator_is_given_nothing_of_the_controller_but_what_was_sent():
    kinds = get_type_hints(step.run_estimator).values()
    assert State not in kinds
    assert {PART_OF.get(kind) for kind in kinds} == {None, "estimate", "sensors", "sent"}
