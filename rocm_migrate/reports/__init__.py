"""An analysis, written for people or for programs."""
