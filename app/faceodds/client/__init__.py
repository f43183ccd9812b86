"""The typed client of the HTTP API. It loads no inference library, NumPy or SQLAlchemy."""
