"""Sums over states and quadrature: exact references for claims about log Z and expectations."""

from verify.integrate.operators import expectation, integral, log_partition, total

__all__ = ["expectation", "integral", "log_partition", "total"]
