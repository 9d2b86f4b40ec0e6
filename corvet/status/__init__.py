"""Where a study stands, as people are told it."""
