extends: _implausible
description: The motor gives full force until the brake's output cuts it.
faults:
  - {kind: motor_runaway, at_m: 3}
expect: {reasons: [overspeed]}
