"""The PlayStation 2's Emotion Engine. docs/machines.md explains how the parts fit."""
