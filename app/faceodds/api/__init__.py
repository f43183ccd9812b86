"""HTTP only: routes, schemas, keys and errors."""
