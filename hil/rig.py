"""The simulated vehicle with its devices wired on. Drivers see only a bus and two ports."""

from hil.devices.board import BoardEmulator
from hil.devices.imu import ImuEmulator
from hil.devices.imu_mount import ImuMount
from hil.devices.locator import LocatorEmulator
from hil.devices.receiver import ReceiverEmulator
from hil.plant.records import REAR_LEFT, REAR_RIGHT
from hil.scoring import Score
from hil.vehicle import Plant
from hil.world import World, random_stream

STEP_S = 0.005


class Rig:
    def __init__(self, world: World) -> None:
        settings, fixes, seed = world.settings, world.scenario.fixes, world.seed
        self.plant = Plant(world)
        self.score = Score(world.route, settings.vehicle.wheel_base)
        self._mount = ImuMount(settings.imu, seed, world.scenario.truth.imu == "perfect")
        self.imu_errors = self._mount.errors
        self.imu = ImuEmulator(self.imu_errors, random_stream(seed, "imu"))
        self.board = BoardEmulator(settings.encoders.counts_per_turn, random_stream(seed, "board"))
        self.receiver: ReceiverEmulator | None = None
        self.locator: LocatorEmulator | None = None
        if settings.position.source == "gnss" and settings.site.origin:
            self.receiver = ReceiverEmulator(
                settings.site.origin,
                random_stream(seed, "fixes"),
                rate_hz=fixes.rate_hz,
                latency_s=fixes.latency_s,
                noise_m=fixes.noise_m,
                wander_m=fixes.noise_m / 2,
                dual_antenna=fixes.yaw_noise_deg is not None,
            )
        elif settings.position.source == "external":
            self.locator = LocatorEmulator(fixes, random_stream(seed, "fixes"))
        self._settings = settings
        self._steps = 0

    @property
    def t_s(self) -> float:
        return self._steps * STEP_S

    def advance(self) -> None:
        """One step of 5 ms. The vehicle is wired as its settings say."""
        plant, board, truth, settings = self.plant, self.board, self.plant.truth, self._settings
        steering, encoders = settings.steering, settings.encoders
        steer_rad = (board.steer_pulse_us - steering.centre_us) / steering.us_per_rad
        level = -board.drive_level if settings.drive.reversed else board.drive_level
        plant.advance(STEP_S, steer_rad, level, board.brake_on)
        self._steps += 1
        self.score.add(plant.truth_array)

        self.imu.advance(STEP_S, *self._mount.motion(truth, STEP_S))
        left_rad, right_rad = truth.wheel_angles_rad[REAR_LEFT], truth.wheel_angles_rad[REAR_RIGHT]
        board.advance(
            STEP_S,
            -left_rad if encoders.left_reversed else left_rad,
            -right_rad if encoders.right_reversed else right_rad,
            plant.machine.battery_v,
        )
        if self.receiver:
            x_m, y_m, z_m = truth.antenna_m[:]
            baseline_rad = truth.yaw_rad + settings.gnss.baseline_yaw_rad
            self.receiver.advance(STEP_S, (x_m, y_m, z_m), baseline_rad)
        if self.locator:
            self.locator.advance(STEP_S, truth)
