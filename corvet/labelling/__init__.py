"""Plan the reading, propose pre-labels, and turn reads into labels."""
