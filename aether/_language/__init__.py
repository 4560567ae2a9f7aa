"""What can be said about a value: operations, features, conditions and their prices."""
