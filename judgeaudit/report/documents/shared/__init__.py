"""What more than one kind of document says."""
