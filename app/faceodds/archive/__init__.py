"""Moving a store's contents: backup, restore, export, import and reencode."""
