"""The only scorer: `matching` pairs boxes with people, `metrics` gives AP and F1, and `bootstrap` their intervals."""
