"""Makefiles: their syntax, what their variables contain, and the USE_HIP switch."""
