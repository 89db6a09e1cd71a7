"""The derivations that the library was built for. `python -m verify.derivations` checks them."""
