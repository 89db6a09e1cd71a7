"""A file to spans of maths and prose, with their places."""
