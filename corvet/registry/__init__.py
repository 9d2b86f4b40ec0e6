"""Registration and promotion. Only this package imports MLflow."""
