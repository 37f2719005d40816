"""`sidehill run`."""

from typing import Annotated, Any

import typer

from config.errors import InputError
from sidehill.cli.common import (
    Config,
    Duration,
    Json,
    Overrides,
    RouteFile,
    TerrainFile,
    compiling,
    show,
    telling,
)


def run(
    route: RouteFile = None,
    terrain: TerrainFile = None,
    sim: Annotated[
        str | None, typer.Option(metavar="SCENARIO", help="Use simulated hardware, like hillside.")
    ] = None,
    autostart: Annotated[
        bool, typer.Option("--autostart", help="Drive as soon as it is ready, with no command.")
    ] = False,
    duration: Duration = None,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Run the live service. It waits in `ready` for a start command over MQTT."""
    import asyncio

    from config.loading import load_settings
    from hil.scenario import load_scenario
    from sidehill.core import compile_step
    from sidehill.routes import prepare_files
    from sidehill.service.devices import require_devices
    from sidehill.service.service import Job, serve
    from sidehill.simulation.hardware import compiled_rig
    from sidehill.simulation.live import serve_simulated
    from sidehill.simulation.staging import stage
    from sidehill.terminal import narrate

    with compiling():
        if sim:
            staged = stage(
                load_scenario(sim),
                config=config,
                overrides=overrides or (),
                route_file=route,
                terrain_file=terrain,
            )
            settings = staged.world.settings
            compiled_rig(staged.world)
        else:
            settings = load_settings(config, overrides or ())
            if terrain and not route:
                raise InputError(f"{terrain}: terrain is cut to a route, so give --route too.")
            require_devices(settings)
        prepared = staged.prepared if sim else route and prepare_files(settings, route, terrain)
        compile_step(settings)
    with telling() as tell:
        if prepared:
            tell(prepared.summary)
        job = Job(settings, prepared.course if prepared else None, autostart, duration, tell)
        if sim:
            service = serve_simulated(job, staged.world, lambda vehicle, _: narrate(vehicle, tell))
        else:
            service = serve(job, lambda vehicle: narrate(vehicle, tell))
        result = asyncio.run(service)
    finish(result, as_json)


def finish(result: dict[str, Any], as_json: bool) -> None:
    truth = result.get("truth")
    show(
        result,
        as_json,
        f"Ended. The mode was {result['mode']}. {result['reason']}".strip(),
        f"{result['ticks']} ticks, {result['missed_ticks']} missed, "
        f"99 % within {result['lateness_p99_ms']} ms of their time.",
        f"The simulated vehicle drove {truth['distance_m']:.1f} m, within "
        f"{100 * truth['max_cross_track_m']:.1f} cm of the route, and is "
        f"{'braked' if truth['braked'] else 'NOT braked'}."
        if truth
        else "",
    )
    raise typer.Exit(1 if result["mode"] in ("fault", "estop") else 0)
