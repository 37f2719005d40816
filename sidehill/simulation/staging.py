"""Puts a scenario together with what the user gave, ready for either host to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, radians, sin
from pathlib import Path

from config.errors import InputError
from config.loading import load_settings
from config.route import Route
from config.route_csv import read_route
from config.settings import Origin, Settings
from config.shapes import shapes_grid
from config.terrain import Grid
from config.terrain_file import read_terrain
from controller.planning.prepare import Prepared
from hil.devices.imu_mount import ImuMount
from hil.scenario import Scenario, draw_route
from hil.world import World
from sidehill.routes import prepare_named

SOMEWHERE = Origin(latitude_deg=46.5, longitude_deg=15.8, height_m=340.0)


@dataclass(frozen=True)
class Stage:
    world: World
    prepared: Prepared


def stage(
    scenario: Scenario,
    *,
    config: Path | None = None,
    overrides: Sequence[str] = (),
    route_file: Path | None = None,
    terrain_file: Path | None = None,
    seed: int | None = None,
) -> Stage:
    seed = scenario.seed if seed is None else seed
    settings = _with_standard_board(_calibrated_settings(scenario, config, overrides, seed))
    route, name = _route(scenario, route_file)
    terrain = _terrain(scenario, route, route_file, terrain_file)
    known_terrain = terrain if scenario.mapped or terrain_file else None
    prepared = prepare_named(settings, route, known_terrain, name)
    pose = _true_start(scenario, settings, prepared)
    if scenario.start.surveyed:
        settings = settings.starting_at(pose)
    if settings.site.origin is None:
        origin = SOMEWHERE.model_copy(update={"map_m": (pose[0], pose[1], 0.0)})
        settings = settings.model_copy(
            update={"site": settings.site.model_copy(update={"origin": origin})}
        )
    return Stage(World(scenario, settings, route, terrain, pose, seed), prepared)


def _calibrated_settings(
    scenario: Scenario, config: Path | None, overrides: Sequence[str], seed: int
) -> Settings:
    """The simulated chip is not the user's, so it brings its own calibration."""
    settings = load_settings(config, overrides, scenario.settings)
    if scenario.truth.imu != "calibrated":
        return settings
    x, y, z = ImuMount(settings.imu, seed).calibration_m_s2()
    calibration = f"imu.accel_offset_m_s2=[{x:.6f}, {y:.6f}, {z:.6f}]"
    return load_settings(config, [calibration, *overrides], scenario.settings)


def _with_standard_board(settings: Settings) -> Settings:
    """Only the standard board is emulated, and it takes a force where another may take a speed."""
    bridge = settings.bridge.model_copy(update={"board": None, "options": {}})
    mode = "torque" if settings.drive.mode == "speed" else settings.drive.mode
    drive = settings.drive.model_copy(update={"mode": mode})
    return settings.model_copy(update={"bridge": bridge, "drive": drive})


def _route(scenario: Scenario, route_file: Path | None) -> tuple[Route, str]:
    given = route_file or scenario.route
    if isinstance(given, list):
        return draw_route(given), "the scenario's route"
    return read_route(Path(given)), str(given)


def _terrain(
    scenario: Scenario, route: Route, route_file: Path | None, terrain_file: Path | None
) -> Grid:
    given = terrain_file or ([] if route_file else scenario.terrain)
    if isinstance(given, list):
        return shapes_grid(given, route.points_m)
    terrain = read_terrain(Path(given), route.points_m)
    low_m, high_m = terrain.corners_m
    outside = ((route.points_m < low_m) | (route.points_m > high_m)).any(axis=1)
    if outside.any():
        x_m, y_m = route.points_m[outside.argmax()]
        raise InputError(
            f"{given}: spans x {low_m[0]:.1f} to {high_m[0]:.1f} and y {low_m[1]:.1f} to "
            f"{high_m[1]:.1f}, but the route reaches ({x_m:.1f}, {y_m:.1f}). A simulated vehicle "
            "needs ground under it: give both in one frame."
        )
    return terrain


def _true_start(
    scenario: Scenario, settings: Settings, prepared: Prepared
) -> tuple[float, float, float]:
    """With no fixes, where it stands is by definition where it believes that it stands."""
    x_m, y_m, yaw_rad = settings.position.start_pose or prepared.start_pose
    start = scenario.start
    if settings.position.source == "none" and not start.surveyed:
        return x_m, y_m, yaw_rad
    return (
        x_m - start.left_m * sin(yaw_rad),
        y_m + start.left_m * cos(yaw_rad),
        yaw_rad + radians(start.heading_deg),
    )
