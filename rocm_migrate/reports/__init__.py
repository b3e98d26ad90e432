"""The formats in which `scan` reports an analysis, for people and for programs."""
