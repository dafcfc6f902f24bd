"""Makes the API reference with Doxygen. See `./dev docs`."""
