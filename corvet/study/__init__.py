"""The study folder: its settings, inbox, private store and state."""
