"""What a process needs from its machine: its address, its cores, metrics, progress and files."""
