"""Which branch directions and jump targets the worlds must reach, and which they have reached."""
