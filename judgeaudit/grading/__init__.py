"""A judge that a user holds in their own code, and that grades answers as they come."""
