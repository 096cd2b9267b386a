"""Checks of ports and machines against measured vectors: `make conformance DATA=DIR`."""
