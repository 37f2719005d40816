"""All that the step remembers, as one flat record. Zeros are its state before the first tick."""

from enum import IntEnum
from typing import Annotated, Protocol

from config.layout import Floats, Four, Three

# What the Kalman filter estimates: indices into State.belief.
X, Y, YAW, PITCH, ROLL, SPEED, SIDE_SPEED = range(7)
MOVING = 7  # those above change as the vehicle moves, and those below only drift
GYRO_BIAS = 7  # x, y, z
GYRO_ERROR = 10  # x, y, z: the share of the yaw rate that each axis reads and should not
WHEEL_ERROR = 13  # how much too far the encoders read, as a share
SIDE_COMPLIANCE = 14  # of the rear tyres, rad per g
DRIVE_COMPLIANCE = 15  # slip ratio per g
SLIP_OFFSET = 16  # side slip with no side load, from an axle that is not square
FIX_LATENCY = 17  # how much older fixes are than their stamps say
BELIEFS = 18

HISTORY_TICKS = 128
ODOMETRY = 6  # x, y, yaw, pitch and roll, as indexed above, then height
HEIGHT = 5
SERVO_TICKS = 64

Five = Annotated[Floats, 5]


class Phase(IntEnum):
    """What the brake and the drive are doing, whatever the mode."""

    PARKED = 0
    PRELOADING = 1  # braked, while the motor takes the weight and the steering turns
    ROLLING = 2
    SETTLING = 3  # the brake is closing, and the motor still holds
    HOLDING = 4  # the brake is on but slips, so the motor holds


class Sensing(Protocol):
    t_s: float
    dt_s: float
    running_s: float
    imu_age_s: float
    accel_m_s2: Three  # this tick's mean, calibrated, in the body's axes
    gyro_rad_s: Three
    spin_up_rad_s2: Three
    accel_variance: Three  # of one tick's mean, as measured: noise and vibration
    gyro_variance: Three
    board_age_s: float
    wheels_t_s: float
    left_wheel_rad: float
    right_wheel_rad: float
    left_speed_m_s: float
    right_speed_m_s: float
    wheel_step_m: float  # mean travel of the two wheels in this tick
    speed_step_m_s: float  # what one count means over the last interval
    battery_v: float  # smoothed, since it sags with each push
    fix_quality: int
    clear_s: float  # since the protective stop was last active
    catching_up_s: float  # counts down after an overrun
    has_battery: bool
    overran: bool
    has_imu: bool
    sampled: bool  # in this tick
    has_wheels: bool
    has_wheel_speed: bool
    fresh_wheel_speed: bool
    bad_value: bool
    board_armed: bool
    board_estop: bool
    protective_stop: bool
    broker_lost: bool


class Estimate(Protocol):
    belief: Annotated[Floats, BELIEFS]
    covariance: Annotated[Floats, BELIEFS, BELIEFS]
    jacobian: Annotated[Floats, MOVING, BELIEFS]  # these four are working space
    product: Annotated[Floats, MOVING, BELIEFS]
    sensitivity: Annotated[Floats, BELIEFS]
    gain: Annotated[Floats, BELIEFS]
    height_m: float
    travelled_m: float
    yaw_rate_rad_s: float  # these five are corrected and filtered
    pitch_rate_rad_s: float
    smooth_accel_m_s2: Three
    wheel_speed_m_s: float
    wheel_split_m_s: float  # how much faster the right wheel turns than the yaw rate explains
    slip_m_s: float  # wheel speed that the filter cannot explain
    slipping_s: float  # this time
    slipped_s: float  # lately
    gripping_s: float
    speed_pull_m_s: float
    pitch_pull_rad: float
    estimating: bool
    slipping: bool


class Rest(Protocol):
    creep_m_s: float
    resting_s: float
    window_s: float
    window_sum: Five  # gyro x, y, z, then accelerometer x, y
    last_window: Five
    odd_windows: int
    has_last_window: bool
    still: bool
    gyro_measured: bool


class Fixes(Protocol):
    odometry: Annotated[Floats, ODOMETRY]  # the pose, summed from motion alone
    history: Annotated[Floats, HISTORY_TICKS, ODOMETRY]
    history_t_s: Annotated[Floats, HISTORY_TICKS]
    history_count: int
    fix_age_s: float  # since one was last believed
    fix_travelled_m: float  # travelled_m at that time
    rejected_fixes: int  # in a row
    rejected_s: float
    fix_miss_m: float
    side_surprise: float
    doubtful_fixes: int  # in a row: believed, but further off than they should be
    guess_yaw_rad: float  # the guessed heading, carried on by the gyro alone
    guess_travel_m: Annotated[Floats, 2]
    guess_anchor_m: Annotated[Floats, 2]
    heading_error_rad: float  # set for the one tick in which a guess proves wrong
    has_anchor: bool
    has_position: bool
    has_heading: bool
    heading_confirmed: bool
    had_fix: bool
    had_fix_yaw: bool


class Ground(Protocol):
    contacts_m: Four
    ground_roll_rad: float
    ground_pitch_rad: float
    twist_m: float
    map_error_rad: float
    smooth_pitch_rad: float
    smooth_roll_rad: float
    nod_rad: float  # how far the ground has lately tipped the nose down, turns apart
    smooth_nod_rad: float
    on_map: bool


class Tracking(Protocol):
    route_number: int
    leg: int
    along_m: float  # into that leg
    cross_track_m: float
    direction: float
    lap: int
    waiting_s: float  # counts down at a timed stop
    on_route: bool  # it has a place on the route
    at_stop: bool


class Steering(Protocol):
    steer_rad: float
    gravity_steer_rad: float
    steer_history_rad: Annotated[Floats, SERVO_TICKS]
    steer_count: int
    servo_rad: float  # where the servo should be by now
    smooth_servo_rad: float
    trim_rad: float  # steering that the tyre model cannot explain
    steering_offset_rad: float  # its long-run mean
    smooth_bank: float


class Driving(Protocol):
    phase: int
    phase_s: float
    armed_s: float  # for how long the board has been applying the preload
    force_n: float
    holding_force_n: float
    target_m_s: float  # along the direction of travel, as are the next three
    expected_m_s: float  # the target, after the drive's lag
    usual_slip_m_s: float
    integral_n: float
    halting_s: float
    retreat_m: float  # of the wheels, from their furthest point
    caught_m_s2: float  # what has been added to the integral in answer to that
    grip_sign: float  # +1 while limiting spin, -1 while limiting lock, otherwise 0
    grip_n: float  # what the tyres can give that way
    stalled_s: float
    leg_done: bool


class Load(Protocol):
    mass_kg: float
    drag_n: float
    mass_variance: float
    drag_variance: float
    mass_drag_covariance: float
    motor_force_n: float
    seen_force_n: float  # these three pass through the same filter
    seen_accel_m_s2: float
    seen_rolling: float
    usual_accel_m_s2: float


class Plausibility(Protocol):
    silent_m: Annotated[Floats, 2]  # travel since each encoder last counted along with it
    lagging: Annotated[Floats, 2]  # the share of the vehicle's speed that each had lost by then
    steer_gap_rad: float
    steer_gap_m: float
    wheel_gap_rad_s: float
    gyro_gap_s: float
    unanswered_s: float
    slowest_m_s: float  # since it began to halt
    braked_m_s: float  # the most that braked wheels should be doing by now
    brake_slip_m: float
    smooth_side_load_g: float


class Orders(Protocol):
    payload_kg: float
    payload_height_m: float
    speed_limit_m_s: float
    manual_m_s: float
    manual_steer_rad: float
    manual_age_s: float
    held: bool  # the last manual command asked for speed
    by_hand: bool  # it was last driven by hand or in a maneuver, and not along a route


class Maneuvering(Protocol):
    maneuver_phase: int
    maneuver_since_s: float  # when the wait, the run-up or the steering began
    maneuver_m_s: float
    maneuver_side: float
    handwheel_rad: float
    steady_s: float
    turning_g: float
    reference_pose: Three
    reference_offset_m: float
    run_up_yaw_rad: float


class Supervision(Protocol):
    mode: int
    reason: int
    reason_value: float
    going: bool  # it is meant to be moving
    blind: bool  # control cannot be trusted, so only the brake can stop it
    brake_now: bool  # the motor has failed to do as asked, so it cannot be left to stop it
    cannot_steer: bool  # until it has stopped; the motor can still slow it
    brake_slips: bool  # latched until a reset


class State(
    Sensing,
    Estimate,
    Rest,
    Fixes,
    Ground,
    Tracking,
    Steering,
    Driving,
    Load,
    Plausibility,
    Orders,
    Maneuvering,
    Supervision,
    Protocol,
):
    pass
