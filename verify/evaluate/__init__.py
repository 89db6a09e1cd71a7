"""From functions and sizes to values. Only this package knows jaxprs."""
