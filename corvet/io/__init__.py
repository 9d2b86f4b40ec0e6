"""Read and write images, tables, annotation files and protocols."""
