"""Reading stored elements back, as text, markup, trees or Markdown."""
