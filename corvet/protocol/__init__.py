"""What a study measures: landmarks, constraints, indices and tolerances."""
