description: A level concrete yard with RTK, as for the slowly increasing steer.
settings:
  tyres: {friction: 0.8}
  position: {source: gnss}
start: {surveyed: true}
route:
  - {length_m: 5}
expect: {cross_track_m: 0.05}
