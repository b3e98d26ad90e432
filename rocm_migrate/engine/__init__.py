"""Discovery, rules, the plan and its outputs. It knows no rule pack."""
