"""One thin module a DVC stage, each with a `run(study)`."""
