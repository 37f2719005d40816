description: For `sidehill doctor`. A new build with four mistakes that settings can mend.
route:
  - {length_m: 10}
truth:
  build:
    motor_reversed: true
    left_encoder_reversed: true
    steering_reversed: true
    imu_rpy_rad: [0, 0, 3.1416]
