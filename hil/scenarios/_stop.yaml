# A fault that a device, or its silence, reports.
extends: _slopes
expect: {mode: fault, slowing_within_s: 0.15, stop_within_m: 2, yaw_within_deg: 30, cross_track_m: 0.5}
