"""The search for rules: atoms as masks over rows, the kernels, and what they minimise."""
