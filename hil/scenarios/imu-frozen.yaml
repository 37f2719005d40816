extends: _stop
description: The IMU repeats one sample.
faults:
  - {kind: imu_frozen, at_m: 3}
expect: {reasons: [imu_stale]}
