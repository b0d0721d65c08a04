"""Each check measures one thing about a judge. None decides what that means for the verdict."""
