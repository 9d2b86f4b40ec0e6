"""Measure how well the readers agree, and decide whether their labels may be trained on."""
