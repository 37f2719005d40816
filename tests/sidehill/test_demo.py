import json
import os
import re
import subprocess
from contextlib import suppress

from tests.sidehill.running import LOOPBACK, PATIENCE_S, PREFIX


def test_mosquitto_sub_sees_it_drive_when_its_port_is_taken(broker, launch, connect, program):
    service = launch("demo", "--no-browser", "--port", "0", "--json")
    port = service.wait_until(lambda: re.search(r"mosquitto_sub .* -p (\d+)", service.said))[1]
    assert int(port) != broker.port
    operator = connect(service, int(port))
    operator.status(online=True)
    operator.state(lambda state: state["progress_m"] > 0.1, mode="driving")

    def first_message(name):
        command = [program("mosquitto_sub"), "-h", LOOPBACK, "-p", port, "-t", PREFIX + name]
        return json.loads(subprocess.check_output([*command, "-C", "1"], timeout=PATIENCE_S))

    # Another client's subscription to the retained status must not leak to this one.
    assert first_message("state")["mode"] == "driving"
    assert first_message("status")["online"]
    assert operator.command("pause") == ("", "paused")

    service.press_ctrl_c()
    truth = service.finish()["truth"]
    assert truth["braked"]
    assert truth["max_cross_track_m"] < 0.1
    assert "--port has no effect" in service.said
    assert "true error" in service.said


def test_on_a_terminal_it_draws_the_route_and_gives_the_cursor_back(idle_broker, launch):
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "PYTHONUTF8": "1"}
    service = launch("demo", "--duration", "1", "--json", stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # a pty reports its end as an error
        while data := os.read(screen, 65536):
            shown += data
    os.close(screen)
    assert service.finish()["truth"]["braked"]
    text = shown.decode()
    assert f"-p {idle_broker.port} " in text
    assert "simulated vehicle: starting" in text
    assert "·" in text
    assert text.rindex("\x1b[?25h") > text.rindex("\x1b[?25l")
