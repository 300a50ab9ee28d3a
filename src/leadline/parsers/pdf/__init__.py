"""PDF: characters → lines → rows → paragraphs → headings."""
