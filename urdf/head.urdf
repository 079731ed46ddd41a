<?xml version="1.0"?>
<!-- A picture of a pan/tilt head. It sets no limits, so that those of the settings apply. -->
<robot name="lp_attention_head">
  <material name="grey"><color rgba="0.45 0.45 0.48 1"/></material>
  <material name="white"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="blue"><color rgba="0.34 0.7 0.91 1"/></material>

  <link name="head_base_link">
    <visual>
      <origin xyz="0 0 -0.14"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="head_pan_joint" type="continuous">
    <parent link="head_base_link"/>
    <child link="head_pan_link"/>
    <axis xyz="0 0 1"/>
  </joint>

  <link name="head_pan_link">
    <visual>
      <origin xyz="0 0 -0.07"/>
      <geometry><box size="0.04 0.07 0.1"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="head_tilt_joint" type="continuous">
    <parent link="head_pan_link"/>
    <child link="head_tilt_link"/>
    <axis xyz="0 -1 0"/>
  </joint>

  <link name="head_tilt_link">
    <visual>
      <geometry><box size="0.1 0.16 0.09"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.06 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.028" length="0.03"/></geometry>
      <material name="blue"/>
    </visual>
  </link>
</robot>
