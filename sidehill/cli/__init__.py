"""The command line. Each command imports its work when it runs, so that --help is instant."""

import signal
import sys

import typer

from config.errors import InputError
from sidehill.cli import (
    bench,
    calibrate,
    cosim,
    dashboard,
    demo,
    doctor,
    ground,
    hil,
    init,
    install_service,
    replay,
    route,
    run,
    send,
    sim,
    vehicle,
)

app = typer.Typer(
    help="Keeps an AGV within centimetres of its route on sloped ground.",
    epilog="Exit status: 0 done; 1 it ran and the outcome is bad; 2 bad input.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    run.run,
    send.send,
    dashboard.dashboard,
    sim.sim,
    hil.hil,
    cosim.cosim,
    replay.replay,
    ground.ground,
    vehicle.vehicle,
    init.init,
    doctor.doctor,
    calibrate.calibrate,
    install_service.install_service,
    bench.bench,
):
    app.command()(command)
app.add_typer(route.app)


def main() -> None:
    # Numba's compiler can swallow a KeyboardInterrupt. The live service sets its own handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
