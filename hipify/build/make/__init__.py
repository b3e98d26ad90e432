"""Makefiles: their syntax, what their variables hold, and the USE_HIP switch."""
