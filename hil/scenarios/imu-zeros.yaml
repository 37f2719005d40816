extends: _stop
description: The IMU sends zeros.
faults:
  - {kind: imu_zeros, at_m: 3}
expect: {reasons: [imu_stale]}
