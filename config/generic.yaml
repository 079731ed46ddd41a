# A pan/tilt head behind ros2_control's joint_trajectory_controller, named head_controller.
# Copy this file and set the names and limits, then run `lp_attention calibrate --profile COPY`.
# Signs and offsets come from the URDF. Without one, `calibrate` finds the signs.
/**:
  ros__parameters:
    profile_format: 1
    head:
      command: trajectory
      pan_joint: head_pan_joint
      tilt_joint: head_tilt_joint
      pan_limits: [-1.3, 1.3]    # radians, in joint values
      tilt_limits: [-0.6, 0.6]
      max_speed: 1.5
      max_acceleration: 10.0
