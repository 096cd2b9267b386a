"""Ports in C, C++ and Rust: the headers that they are built against, and the side that runs them."""
