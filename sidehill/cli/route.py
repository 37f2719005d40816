"""`sidehill route`."""

from pathlib import Path
from typing import Annotated

import typer

from sidehill.cli.common import Config, Json, Overrides, Report, TerrainFile, compiling, show

MAX_LINES = 40

app = typer.Typer(name="route", help="Work on routes.", no_args_is_help=True)


@app.command()
def check(
    route: Annotated[Path, typer.Argument(metavar="FILE", help="The route.")],
    terrain: TerrainFile = None,
    report: Report = None,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Tell whether this vehicle can drive a route, where it cannot, and how long it takes."""
    from config.loading import load_settings
    from sidehill.reports.destination import check_destination
    from sidehill.route_check import findings, first_problems, headline, remarks
    from sidehill.routes import prepare_named, read_offline

    if report:
        check_destination(report, route, terrain, config)
    settings = load_settings(config, overrides or ())
    with compiling():
        settings, given = read_offline(settings, route)
        prepared = prepare_named(settings, given, terrain, str(route))
    if report:
        from sidehill.reports.route_report import write_route_report

        title = ", ".join(file.name for file in (route, terrain) if file)
        write_route_report(report, title, settings, prepared)

    listed = first_problems(prepared, MAX_LINES)
    unlisted = len(prepared.problems) - len(listed)
    show(
        findings(prepared),
        as_json,
        f"{headline(prepared)}.",
        *(
            f"  {problem.code}{' (warning)' * (not problem.blocks)}, {problem}"
            for problem in listed
        ),
        f"  and {unlisted:,} more, which --json lists" if unlisted else "",
        *remarks(prepared),
        f"wrote {typer.format_filename(report)}" if report else "",
    )
    raise typer.Exit(0 if prepared.drivable else 1)
