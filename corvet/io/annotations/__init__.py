"""Read and write annotation files, with one module for each format."""
