"""One file per family of models. `training.registry` names them."""
