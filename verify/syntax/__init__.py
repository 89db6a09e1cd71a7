"""A span of maths to statements, and their sides to typed trees."""
