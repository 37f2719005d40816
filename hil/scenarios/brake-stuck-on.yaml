extends: _implausible
description: The brake closes unasked.
faults:
  - {kind: brake_stuck_on, at_m: 3}
expect: {reasons: [stalled, encoder_dead, steering_stuck]}
