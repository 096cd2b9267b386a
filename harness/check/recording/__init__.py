"""Checking a port against a recording, and whether the recording still speaks for the case and the port."""
