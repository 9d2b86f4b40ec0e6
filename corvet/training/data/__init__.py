"""Turn labelled films into training samples."""
