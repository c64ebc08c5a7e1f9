"""From labelled datasets to a model: import, split, mix, augment, fit."""
