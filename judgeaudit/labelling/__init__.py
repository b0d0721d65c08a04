"""Getting labels from people: the draw, the sheet and the page."""
