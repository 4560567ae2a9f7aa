"""Machine checks of the theorems in docs/theorems.md. `make prove` prints one line for each."""
