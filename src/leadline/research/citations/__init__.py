"""From a draft's numbers to checked citations. A writer only cites; code decides what the marks mean.

A model cites only numbers. Code drops any that it did not give out, and renumbers the rest. It rebuilds the Markdown
with no image, link or HTML, and drops any URL that is in no passage. A sentence without a mark gets the citation of a
passage that holds its words and figures, if there is one. A draft with no citation at all is replaced by an extractive
report. Headings and code blocks are not checked.
"""
