"""Ports in C, C++ or Rust: their generated headers, and the process that they run in."""
