"""The engine for a graphics card. Its tensor code runs on a CPU too, which is how it is tested."""
