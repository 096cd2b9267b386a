"""The OHRRPGCE (Android, February 2016)."""
