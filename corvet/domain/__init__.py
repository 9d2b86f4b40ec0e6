"""Patients, visits, radiographs, reads, labels and protocols, and the rules that join them."""
