"""From a user's files to a route that the step can drive."""

from pathlib import Path

from config.errors import InputError
from config.route import Route
from config.route_csv import read_route
from config.settings import Settings
from config.terrain import Grid
from config.terrain_file import read_terrain
from controller.planning.prepare import Prepared, prepare


def prepare_files(settings: Settings, route_file: Path, terrain_file: Path | None) -> Prepared:
    route = read_route(route_file)
    terrain = read_terrain(terrain_file, route.points_m) if terrain_file else None
    return prepare_named(settings, route, terrain, str(route_file))


def prepare_named(settings: Settings, route: Route, terrain: Grid | None, name: str) -> Prepared:
    """The planner knows no files, so the route's name is put before its complaints here."""
    try:
        return prepare(settings, route, terrain)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
