"""A setting for the processes that are phytoflow's own, and not a user's."""

import gc


def collect_less_often() -> None:
    """By default, collections take about a fifth of the time that the large imports do."""
    gc.set_threshold(20_000, 20, 50)
