"""A plan, laid out for the person who has to accept it."""
