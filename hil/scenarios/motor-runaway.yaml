extends: _implausible
description: The motor gives full force for as long as it is enabled.
faults:
  - {kind: motor_runaway, at_m: 3}
expect: {reasons: [overspeed]}
