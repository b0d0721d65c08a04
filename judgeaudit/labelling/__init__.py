"""Gets labels from people: the draw, the sheet, the page and its server, and the review."""
