description: For `sidehill doctor`. A new build with three faults that need a screwdriver.
settings:
  position: {source: gnss}
route:
  - {length_m: 10}
truth:
  brake_force_n: 90
  build: {encoders_swapped: true, imu_damaged_axis: gyro_z}
