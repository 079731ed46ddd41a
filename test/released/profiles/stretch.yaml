# Hello Robot Stretch, from stretch_ros2's driver and URDF. Not tried on hardware.
# The driver must be in position mode, its default. There it takes a point's velocity as the speed
# to go at, rejects goals under 0.2 s apart, and lets any goal replace one for the arm.
/**:
  ros__parameters:
    profile_format: 1
    head:
      command: action
      waypoints: false
      command_rate: 4.0
      pan_joint: joint_head_pan
      tilt_joint: joint_head_tilt
      pan_limits: [-1.5, 1.4]
      tilt_limits: [-1.0, 0.4]
      max_speed: 1.0
      max_acceleration: 4.0
      tilt_offset: [0.0, 0.028, -0.053]
      camera_offset: [0.03, -0.018, -0.012]
    camera:
      roll_deg: -90.0            # the camera is mounted sideways
    topics:
      image: /camera/color/image_raw
      camera_info: /camera/color/camera_info
      joint_states: /stretch/joint_states
      command: /stretch_controller/follow_joint_trajectory
