"""The built-in policy: each role as an algorithm, which needs no key and sends nothing."""
