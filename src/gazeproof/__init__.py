"""Eye-tracking methods whose error rates are checked, audited and recorded."""
