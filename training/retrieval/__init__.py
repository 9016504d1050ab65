"""Models that rank recipes for a photo. `training.registry` names them."""
