extends: _implausible
description: One encoder stops counting.
faults:
  - {kind: encoder_dead, at_m: 3}
expect: {reasons: [encoder_dead]}
