"""The PlayStation 2's main processor, the Emotion Engine, on the shadow engine."""
