"""State-embedded deformable templates."""
