"""Finds the DTDs, entities and includes that a document names. Start with `locator.Locator`."""
