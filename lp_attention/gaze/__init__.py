"""From candidates to movement: memory, the fovea's plan, and the head's."""
