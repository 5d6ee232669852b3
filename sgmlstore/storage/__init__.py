"""The tables, and everything that writes or reads them."""
