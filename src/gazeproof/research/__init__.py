"""Published comparators and oracles: judged by the same rules, but no part of the public API."""
