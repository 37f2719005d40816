"""The image cuts the drive in time whatever its encoders and its clock do."""

from math import tau

import numpy as np
import pytest

from firmware_bridge.edge_rate import MAX_EDGES_PER_S
from firmware_bridge.protocol import ARMED, ESTOP
from tests.firmware_bridge.test_conformance import DRIVING, STOPPED, Bench, arm, command

PHASES = 50
TIMEOUT_MS = 103  # from when the host starts to send, and rounded up to a whole millisecond
OVERRUN_MS = 2
WATCHDOG_MS = 66


def driving(flashed_board, phase=0):
    """Just commanded, with one count to a turn. The phase moves it against both clocks' ticks."""
    bench = Bench(flashed_board(1))
    bench.board.stagger_edges(0.5 - phase % 5 / 8)
    bench.board.advance(phase * 213e-6, 0, 0, bench.battery_v)
    bench.board.write(command(bench.drive()))
    return bench


def time_to_cut_ms(bench, edges_per_s=lambda _: (0, 0), within_ms=200):
    for elapsed_ms in range(within_ms):
        bench.turns_per_s = np.array(edges_per_s(elapsed_ms), dtype=float)
        bench.run(1)
        if bench.board.brake_on and not bench.board.motor_enabled:
            return elapsed_ms + 1
    return np.inf


def counts_lost(bench, first):
    bench.turns_per_s *= 0
    last = bench.run(25)
    counted = [last.left_counts - first.left_counts, last.right_counts - first.right_counts]
    return abs(np.floor(tau * bench.turns * (1 / tau)) - counted).sum()


@pytest.mark.parametrize(
    "edges_per_s", [MAX_EDGES_PER_S, 60_000, 80_000, 100_000, 150_000, 250_000, 500_000]
)
def test_silence_cuts_the_drive_after_a_step_in_edge_rate(flashed_board, edges_per_s):
    cuts_ms = [
        time_to_cut_ms(driving(flashed_board, phase), lambda _: (edges_per_s, edges_per_s))
        for phase in range(PHASES)
    ]
    assert max(cuts_ms) <= (OVERRUN_MS if edges_per_s >= 100_000 else TIMEOUT_MS)


@pytest.mark.parametrize(("top_per_s", "ramp_ms"), [(100_000, 90), (500_000, 20), (500_000, 400)])
def test_silence_cuts_the_drive_during_a_ramp_in_edge_rate(flashed_board, top_per_s, ramp_ms):
    def ramp(elapsed_ms):
        return [top_per_s * min(elapsed_ms / ramp_ms, 1)] * 2

    cuts_ms = [time_to_cut_ms(driving(flashed_board, phase), ramp) for phase in range(PHASES)]
    assert max(cuts_ms) <= TIMEOUT_MS


@pytest.mark.parametrize("edges_per_s", [43_000, 86_000, 100_000, 500_000])
def test_the_estop_is_obeyed_and_reported_at_any_edge_rate(flashed_board, edges_per_s):
    for phase in range(PHASES):
        bench = driving(flashed_board, phase)
        bench.turns_per_s += edges_per_s
        bench.run(phase % 10)
        bench.board.estop = True
        bench.run(2)
        assert bench.outputs == STOPPED
        assert bench.run(14).flags == ESTOP


def test_the_rated_edges_leave_time_to_count_drive_and_obey_the_estop(flashed_board):
    for phase in range(PHASES):
        bench = driving(flashed_board, phase)
        first = bench.reports[-1]
        bench.turns_per_s = np.array([MAX_EDGES_PER_S, -MAX_EDGES_PER_S], dtype=float)
        for _ in range(5):
            bench.send(command(bench.run(8)))
        assert bench.outputs == DRIVING
        bench.board.estop = True
        bench.run(2)
        assert bench.outputs == STOPPED
        assert counts_lost(bench, first) == 0


@pytest.mark.parametrize("right_share", [0, 0.97, 1])
def test_it_never_drives_on_with_counts_lost(flashed_board, right_share):
    outcomes = set()
    for phase, edges_per_s in enumerate(np.geomspace(30_000, 500_000, PHASES)):
        bench = driving(flashed_board, phase)
        first = bench.reports[-1]
        bench.turns_per_s = edges_per_s * np.array([1, right_share])
        bench.send(command(bench.run(15)))
        outcomes.add((counts_lost(bench, first) > 0, bench.outputs))
    assert outcomes - {(False, STOPPED)} == {(False, DRIVING), (True, STOPPED)}


def test_an_overrun_keeps_the_reports_coming_and_needs_arming_afterwards(flashed_board):
    bench = driving(flashed_board)
    bench.turns_per_s += 500_000
    for _ in range(20):
        during = bench.run(8)
        bench.send(arm(during) + command(during))
        assert bench.outputs == STOPPED
    assert not during.flags & ARMED
    assert len({report.boot_id for report in bench.reports}) == 1
    assert np.diff([each.clock_us for each in bench.reports]) == pytest.approx(10_000, abs=2000)
    bench.turns_per_s *= 0
    bench.send(command(bench.run(20)))
    assert bench.outputs == STOPPED
    bench.drive()


def test_the_watchdog_cuts_the_drive_when_the_clocks_interrupt_is_starved(flashed_board):
    for phase in range(PHASES):
        bench = driving(flashed_board, phase)
        bench.board.mask_clock_interrupt()
        # These edges wake the loop, which thus runs on and could feed the watchdog.
        assert time_to_cut_ms(bench, lambda _: (1300, 0), WATCHDOG_MS) <= WATCHDOG_MS


def test_a_clock_that_leaps_and_then_stops_does_not_feed_the_watchdog(flashed_board):
    bench = driving(flashed_board)
    boot_id = bench.reports[-1].boot_id
    bench.board.shift_clock(60_000_000)
    bench.board.mask_clock_interrupt()
    bench.turns_per_s[0] = 300
    assert bench.run(WATCHDOG_MS + 30).boot_id != boot_id


def test_a_clock_that_steps_back_does_not_let_an_old_arm_undo_a_stop(flashed_board):
    bench = driving(flashed_board)
    before = bench.run(10)
    bench.board.estop = True
    bench.run(12)
    bench.board.estop = False
    bench.board.shift_clock(-5000)
    bench.run(10)
    bench.send(arm(before) + command(before))
    assert bench.outputs == STOPPED


@pytest.mark.parametrize("wrap_us", [2**31, 2**32])
def test_the_timeout_holds_across_the_clocks_wrap(flashed_board, wrap_us):
    bench = Bench(flashed_board(1))
    for _ in range(4):
        bench.run(15)
        bench.board.shift_clock(wrap_us // 4 - 35_000)
    before = bench.drive()
    assert time_to_cut_ms(bench) == pytest.approx(99, abs=2)
    after = bench.reports[-1]
    assert after.boot_id == before.boot_id
    assert (after.clock_us - wrap_us) % 2**32 < 100_000
    assert (wrap_us - before.clock_us) % 2**32 < 100_000
