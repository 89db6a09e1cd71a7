"""Name the mistake in a refuted claim, or say nothing."""
