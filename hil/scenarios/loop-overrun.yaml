extends: _stop
description: The control loop is 70 ms late, once.
faults:
  - {kind: host_frozen, at_m: 3, for_s: 0.07}
expect: {reasons: [loop_overrun]}
