"""`sidehill demo`."""

import shlex
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from sidehill.cli.common import Config, Duration, Json, Overrides, compiling, tell
from sidehill.cli.run import finish


def demo(
    duration: Duration = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Keep to the terminal, as it does in any case.")
    ] = False,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Watch the live service drive a simulated hillside, with a broker of its own on loopback."""
    import asyncio

    from config.loading import load_settings
    from hil.scenario import load_scenario
    from sidehill.core import compile_step
    from sidehill.mqtt.broker import LOOPBACK, embedded_broker, free_port
    from sidehill.service.service import Job
    from sidehill.simulation.live import serve_simulated
    from sidehill.simulation.staging import stage
    from sidehill.terminal import display

    scenario = load_scenario("hillside")
    wanted = load_settings(config, overrides or (), scenario.settings)
    with compiling():
        compile_step(wanted)
        port = free_port(urlsplit(wanted.mqtt.url).port or 1883)
        overrides = [*(overrides or ()), f"mqtt.url=mqtt://{LOOPBACK}:{port}"]
        staged = stage(scenario, config=config, overrides=overrides)
    course, topic = staged.prepared.course, f"sidehill/{wanted.mqtt.vehicle_id}/"
    broker = f"-h {LOOPBACK} -p {port} -t"

    async def serve() -> dict[str, Any]:
        async with embedded_broker(port):
            tell(f"Watch:    mosquitto_sub {broker} {shlex.quote(topic + 'state')}")
            tell(
                f"Command:  mosquitto_pub {broker} {shlex.quote(topic + 'command')} "
                """-m '{"name": "pause"}'"""
            )
            tell("Ctrl-C brakes the vehicle and ends the demo.")
            job = Job(staged.world.settings, course, True, duration, tell)
            return await serve_simulated(job, staged.world, partial(display, course))

    finish(asyncio.run(serve()), as_json)
