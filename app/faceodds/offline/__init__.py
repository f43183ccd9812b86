"""Jobs on files and stores, run without the service."""
