"""Rules for dependencies, containers, CI and scripts."""
