# The system of Traver et al. as published: 32 rings by 64 sectors around a blind spot, pinned to
# the middle of the frame. Only the head moves the retina over the scene.
/**:
  ros__parameters:
    profile_format: 1
    retina.rings: 32
    retina.sectors: 64
    retina.fovea: 0
    retina.spots: 0
    retina.exact: true
    detector.model: faces_eigen
    detector.eyes: false
    gaze.pin_fovea: true
