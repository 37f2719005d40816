extends: _implausible
description: The battery falls to 70 % of its voltage.
faults:
  - {kind: battery_low, at_m: 3}
expect: {reasons: [low_battery]}
