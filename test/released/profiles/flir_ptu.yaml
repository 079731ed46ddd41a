# FLIR PTU-D46, from the driver and URDF of ros-drivers/flir_ptu. Not tried on hardware.
# That driver is for ROS 1: use a bridge, or a port that keeps its JointState topics.
/**:
  ros__parameters:
    profile_format: 1
    head:
      command: joint_state
      waypoints: false           # the unit takes one goal and a speed
      command_rate: 5.0          # each is four exchanges on a 9600 baud line
      pan_joint: ptu_pan
      tilt_joint: ptu_tilt
      pan_limits: [-2.7, 2.7]
      tilt_limits: [-0.8, 0.5]
      max_speed: 1.0
      max_acceleration: 2.0
    topics:
      command: /ptu/cmd
