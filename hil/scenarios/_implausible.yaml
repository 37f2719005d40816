# A fault that shows only where the sensors disagree.
extends: _stop
expect: {slowing_within_s: 1, slowing_within_m: 0.5, stop_within_m: 3}
