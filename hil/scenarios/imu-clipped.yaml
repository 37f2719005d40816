extends: _stop
description: The accelerometer stays at its rail.
faults:
  - {kind: imu_clipped, at_m: 3}
expect: {reasons: [imu_stale]}
