"""Learning the routes from a record to the value of one field."""
