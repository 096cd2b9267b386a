"""The wrong ports. Each is a copy of a right port with one mistake, and has a world that shows the mistake."""
