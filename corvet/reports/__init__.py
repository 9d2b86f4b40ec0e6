"""Overlays, plots and pages."""
