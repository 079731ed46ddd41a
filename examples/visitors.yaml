# Ten minutes of simulated visitors, at most three at once.
/**:
  ros__parameters:
    sim.people: 3
    sim.visit_time: 600.0
