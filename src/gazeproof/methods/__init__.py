"""Estimators on arrays. They read no files and never see a simulation's truth."""
