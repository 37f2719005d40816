"""The real drivers and the step, on emulated devices, as fast as the machine allows."""

from collections.abc import Callable

import numpy as np

from controller.maths import TICK_S, Vector
from controller.reasons import Reason
from controller.records import Command, Mode
from drivers.gnss import Gnss
from drivers.mpu6050 import Mpu6050
from firmware_bridge.link import Link
from hil.rig import Rig
from sidehill.core import Core
from sidehill.simulation.staging import Stage

START_UP_S = 15.0
SETTLE_S = 10.0


class LockStep:
    def __init__(
        self, stage: Stage, *, autostart: bool = True, saved_pose: Vector | None = None
    ) -> None:
        settings = stage.world.settings
        self.stage = stage
        self.rig = rig = Rig(stage.world)
        self.core = Core(settings, saved_pose)
        self.core.load(stage.prepared.course)
        self.core.autostart = autostart
        self.truth, self.outputs = rig.plant.truth, self.core.outputs.fields
        self.ticks = 0
        self._imu = Mpu6050(rig.imu, self._clock)
        self._link = Link(rig.board, self._clock, settings)
        self._fixes = Gnss(rig.receiver, self._clock, settings) if rig.receiver else rig.locator

    def _clock(self) -> float:
        return self.rig.t_s

    def tick(self, command: Command = Command.NONE, *, estop: bool = False) -> Reason:
        """Advance by 10 ms. Returns the verdict on the command."""
        core, link = self.core, self._link
        self.rig.advance()
        self.rig.advance()
        self.ticks += 1
        core.begin(self.ticks, self.rig.t_s)
        core.add_imu(self._imu.poll())
        core.add_board(link.poll(), link.bad_frames)
        core.add_fix(self._fixes.poll() if self._fixes else None)
        core.add_operator(command, estop)
        outputs = core.step()
        link.send(outputs.steer_rad, outputs.force_n, outputs.brake, outputs.arm)
        return Reason(outputs.verdict)

    def run_until(self, condition: Callable[[], object], within_s: float) -> bool:
        """Whether the condition came true in time."""
        for _ in range(round(within_s / TICK_S)):
            self.tick()
            if condition():
                return True
        return False

    def run(self, on_tick: Callable[[], object] = lambda: None) -> None:
        """Until it has halted and stands braked, or has plainly failed to set off or to arrive."""
        outputs, plant = self.outputs, self.rig.plant
        phases: tuple[tuple[Callable[[], bool], float], ...] = (
            (lambda: outputs.mode not in (Mode.STARTING, Mode.READY), START_UP_S),
            (lambda: outputs.mode != Mode.DRIVING, self._patience_s()),
            (lambda: outputs.parked and plant.at_rest and plant.braked, SETTLE_S),
        )
        for finished, within_s in phases:
            for _ in range(round(within_s / TICK_S)):
                self.tick()
                on_tick()
                if finished():
                    break

    def _patience_s(self) -> float:
        """Long enough to crawl the whole route."""
        course = self.stage.prepared.course
        slowest_m_s = np.clip(course.points["speed_m_s"], 0.02, 0.1).mean()
        return float(2 * course.header[0].length_m / slowest_m_s + 30 * len(course.legs))
