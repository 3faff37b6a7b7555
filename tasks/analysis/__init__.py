"""Comparisons of plants and genotypes."""
