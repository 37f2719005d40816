"""`sidehill sim`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from sidehill.cli.common import Config, Json, Overrides, RouteFile, TerrainFile, compiling, show


def sim(
    scenario: Annotated[
        str, typer.Argument(help="A name from `sidehill hil --list`, or a file.")
    ] = "hillside",
    route: RouteFile = None,
    terrain: TerrainFile = None,
    seed: Annotated[int | None, typer.Option(metavar="N", min=0, help="Of all randomness.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page of plots and events.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Drive one scenario on simulated hardware, faster than real time, and score the true error."""
    from hil.scenario import load_scenario
    from sidehill.report import outcome
    from sidehill.reports.destination import check_destination
    from sidehill.reports.simulated import SimulationReport
    from sidehill.simulation.lockstep import LockStep
    from sidehill.simulation.staging import stage

    if report:
        check_destination(report, Path(scenario), route, terrain, config)
    with compiling():
        staged = stage(
            load_scenario(scenario),
            config=config,
            overrides=overrides or (),
            route_file=route,
            terrain_file=terrain,
            seed=seed,
        )
        simulation = LockStep(staged)
        simulation.tick()
    began_s = perf_counter()
    reporter = SimulationReport(simulation)
    on_tick = reporter.add_tick if report else lambda: None
    on_tick()
    simulation.run(on_tick)
    wall_time_s = perf_counter() - began_s
    if report:
        names = ", ".join(Path(given).name for given in (scenario, route, terrain) if given)
        reporter.write(report, f"{names}, seed {staged.world.seed}")

    score, ending = simulation.rig.score, outcome(simulation.outputs)
    result = {
        **ending,
        "max_cross_track_m": score.tally.max_cross_track_m,
        "rms_cross_track_m": score.rms_cross_track_m,
        "distance_m": score.tally.distance_m,
        "route_departure_m": staged.prepared.departure_m,
        "sim_time_s": round(simulation.rig.t_s, 2),
        "wall_time_s": round(wall_time_s, 3),
        "seed": staged.world.seed,
    }
    show(
        result,
        as_json,
        f"{ending['mode']} after {score.tally.distance_m:.1f} m, in {simulation.rig.t_s:.1f} s "
        f"simulated and {wall_time_s:.1f} s real",
        ending["reason"],
        f"true cross-track error: {100 * score.tally.max_cross_track_m:.1f} cm at most, "
        f"{100 * score.rms_cross_track_m:.1f} cm RMS",
        staged.prepared.summary,
        f"wrote {typer.format_filename(report)}" if report else "",
    )
    raise typer.Exit(0 if ending["mode"] == "arrived" else 1)
