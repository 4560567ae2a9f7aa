"""All the code that reads raw memory. The rest of the package passes it arrays, and never an address."""
