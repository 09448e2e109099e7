"""The map that `monitor --web` and `demo` serve."""
