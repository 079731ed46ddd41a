# PAL Robotics TIAGo, from tiago_robot's URDF and head_controller.yaml. Not tried on hardware.
# head_base_link lies 0.182 m ahead of torso_lift_link: publish that transform for rviz and tf2.
# Turn PAL's own attention manager off first, or it keeps the head: see docs/bring_up.md.
/**:
  ros__parameters:
    profile_format: 1
    head:
      command: trajectory
      pan_joint: head_1_joint
      tilt_joint: head_2_joint
      pan_limits: [-1.23, 1.23]  # inside the URDF's soft limits
      tilt_limits: [-0.97, 0.71]
      max_speed: 1.5
      tilt_offset: [0.005, 0.0, 0.098]
      camera_offset: [0.0908, 0.0, 0.08]
      mount: [0.12, 0.0, 0.0]
    topics:
      image: head_front_camera/rgb/image_raw
      camera_info: head_front_camera/rgb/camera_info
      command: head_controller/joint_trajectory
