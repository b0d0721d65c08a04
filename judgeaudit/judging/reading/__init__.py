"""The steps by which `judging.reply` finds the score in a reply."""
