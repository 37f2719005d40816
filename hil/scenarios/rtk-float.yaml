extends: _slopes
description: RTK drops to float, 1.5 m off, for 2 s.
faults:
  - {kind: rtk_float, at_m: 3, for_s: 2}
