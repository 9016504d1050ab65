"""Find exact and near-duplicate photos and recipes, in time that grows little faster than their number."""
