"""How a migrated file reaches `rocm_compat`: where the copy goes, and the import."""
