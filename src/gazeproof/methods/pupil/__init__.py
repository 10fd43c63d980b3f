"""The M3 model of response, response time, gaze count and pupil. docs/methods/pupil.md has the mathematics."""
