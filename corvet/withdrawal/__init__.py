"""Remove a patient from a study, and say what still holds them."""
