"""Finds files, runs rules, and turns their fixes into a plan. It depends on no rule pack."""
