"""The cases. They have the ranges that the game would keep to, and nothing that aims at a mistake."""
