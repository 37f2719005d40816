extends: _implausible
description: One encoder counts backwards.
faults:
  - {kind: encoder_reversed, at_m: 3}
expect: {reasons: [encoder_dead]}
