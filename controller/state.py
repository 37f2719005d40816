"""All that the step remembers. Zeros are its state before the first tick.

Each stage owns one part, declared in its folder's records.py, and alone writes it.
"""

from typing import Protocol

from controller.chassis.records import Chassis
from controller.estimation.records import Estimate, Sensors, Sent
from controller.route.records import Ground, Tracking
from controller.speed.records import Drive
from controller.steering.records import Steering
from controller.supervision.records import Monitors, Supervisor


class State(Protocol):
    sent: Sent
    sensors: Sensors
    estimate: Estimate
    ground: Ground
    tracking: Tracking
    monitors: Monitors
    supervisor: Supervisor
    drive: Drive
    steering: Steering
    chassis: Chassis
