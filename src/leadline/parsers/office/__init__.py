"""Word processors' files, slides, spreadsheets and e-books."""
