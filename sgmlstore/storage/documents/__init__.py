"""The stored documents: finding them, their metadata, and the roles of their names."""
