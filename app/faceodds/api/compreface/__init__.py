"""CompreFace's REST API (release 1.2.0), as a translation onto our use cases."""
