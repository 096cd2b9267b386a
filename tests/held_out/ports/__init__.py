"""The right ports, as a porter would write them for a remake."""
