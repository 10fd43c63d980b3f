"""Protocols, runs, archives, the ledger and the gate. Nothing here knows about eyes."""
