"""Pictures of graphs, a stepper and a profiler."""
