"""One module per study: a law, its methods and their measures."""
