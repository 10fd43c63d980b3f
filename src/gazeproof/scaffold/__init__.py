"""New projects, made from the files that this package ships."""
