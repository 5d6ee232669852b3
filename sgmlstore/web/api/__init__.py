"""The JSON that the page asks for: a module for each view."""
