"""Which labels look wrong or missing, by comparison with a model. Nothing here changes a label."""
