# A pan/tilt head behind ros2_control's joint_trajectory_controller, named head_controller.
# Copy this file and set the names and limits, then run `lp_attention calibrate --profile COPY`.
/**:
  ros__parameters:
    profile_format: 1
    head:
      command: trajectory
      pan_joint: head_pan_joint
      tilt_joint: head_tilt_joint
      pan_sign: 1                # 1 if a positive pan looks left
      tilt_sign: 1               # 1 if a positive tilt looks up
      pan_limits: [-1.3, 1.3]    # radians, in joint values
      tilt_limits: [-0.6, 0.6]
      max_speed: 1.5
      max_acceleration: 10.0
