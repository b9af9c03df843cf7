"""Saving what users hold: functions, pipelines and training state."""
