"""Documents -> terminal text, Markdown, LaTeX and HTML. Nothing here knows about boosting."""
