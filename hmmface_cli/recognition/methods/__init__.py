"""One module for each value of a config's `method`, naming its class as `RECOGNIZER`."""
