"""What a migrated project runs."""
