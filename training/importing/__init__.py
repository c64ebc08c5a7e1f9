"""Other tools' labels into a dataset: source -> labels by format -> masks -> captures -> split."""
