extends: _implausible
description: The servo runs to full lock.
faults:
  - {kind: steering_hard_over, at_m: 3}
expect: {reasons: [steering_stuck]}
