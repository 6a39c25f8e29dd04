"""Drawing from a posterior. docs/sampler.md has the equations."""
