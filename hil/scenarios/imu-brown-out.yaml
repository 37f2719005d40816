extends: _stop
description: The IMU resets to its defaults.
faults:
  - {kind: imu_brown_out, at_m: 3}
expect: {reasons: [imu_stale]}
