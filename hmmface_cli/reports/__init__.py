"""Records to tables, CSV, Markdown, LaTeX, plots and HTML."""
