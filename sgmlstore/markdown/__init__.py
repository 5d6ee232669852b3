"""Element trees as Markdown: CommonMark, with GitHub's tables and footnotes. It knows no database."""
