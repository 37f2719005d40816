extends: _implausible
description: Both encoders stop counting.
faults:
  - {kind: encoders_dead, at_m: 3}
expect: {reasons: [encoder_dead]}
