"""The starter: a model that comes with Corvet, its labels, and the script that builds it."""
