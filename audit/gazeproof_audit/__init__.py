"""A separately implemented audit of gazeproof archives. It imports nothing from gazeproof."""
