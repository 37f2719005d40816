extends: _stop
description: The IMU stops answering.
faults:
  - {kind: imu_unplugged, at_m: 3}
expect: {reasons: [imu_stale]}
