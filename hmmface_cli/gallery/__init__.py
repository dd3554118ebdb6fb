"""The saved model: enrolment, thresholds, explanations and the file format."""
