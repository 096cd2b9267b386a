"""The arm and aarch64 machines: user code of Linux, Android and the Switch, which Unicorn runs as it is."""
