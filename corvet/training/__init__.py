"""Training and export. Only this package imports torch."""
