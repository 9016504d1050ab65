"""From a record's values to a recipe's title, lines, steps and photos. Pages and files share this one reading."""
