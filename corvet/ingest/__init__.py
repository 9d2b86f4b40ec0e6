"""Take a clinic's films and tables into a study."""
