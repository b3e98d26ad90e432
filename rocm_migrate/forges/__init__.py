"""The servers that host repositories: git's own protocol, and the API of each kind of forge."""
