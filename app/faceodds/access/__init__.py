"""Keys and roles: who is calling, and what they may reach."""
