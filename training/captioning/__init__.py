"""Models that write a title for a photo. `training.registry` names them."""
