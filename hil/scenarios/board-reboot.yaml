extends: _stop
description: The microcontroller resets.
faults:
  - {kind: board_reboot, at_m: 3}
expect: {reasons: [board_stale]}
