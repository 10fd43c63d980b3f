"""Times every feature, each case in a process of its own. Run `make benchmark`."""
