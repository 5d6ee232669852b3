"""An element's text, and the one tokenizer that index, queries and snippets share."""
