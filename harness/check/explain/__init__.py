"""Turning a failing world into a finding that a person can act on."""
