"""A user's table as validated arrays, with an account of every row left out."""
