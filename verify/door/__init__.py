"""What the Python checks accept besides domains: points, annotations and attached rules."""
