"""Reads, and the labels and audits that follow from them."""
