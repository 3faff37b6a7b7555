import numpy as np
import pandas as pd
import pytest

from phytoflow.store.errors import InputError
from phytoflow.tasks.analysis.heritability import heritability


def panel(seed=0, genotypes=30, treatments=1, replicates=3, interaction=0.0, lost=0.0):
    """The genetic and the residual variance are 1; treatments lie 10 apart."""
    random = np.random.default_rng(seed)
    genotype, treatment, block = np.indices((genotypes, treatments, replicates)).reshape(3, -1)
    crossed = random.normal(0, interaction**0.5, (genotypes, treatments))[genotype, treatment]
    value = random.normal(size=genotypes)[genotype] + crossed + random.normal(size=len(block))
    plants = pd.DataFrame({"genotype": genotype, "treatment": treatment, "block": block})
    plants = plants.assign(unit=plants.index).astype(str).assign(value=value + 10 * treatment)
    return plants[random.random(len(plants)) >= lost]


def test_known_values():
    plants = panel(genotypes=3, replicates=2).assign(value=[0.0, 2, 4, 6, 8, 10], treatment=np.nan)
    found = heritability(plants)  # The mean squares are 32 and 2.
    assert (found.genetic_variance, found.residual_variance) == pytest.approx((15, 2))
    assert (found.single.value, found.of_means.value) == pytest.approx((15 / 17, 15 / 16))
    assert found.interaction_variance is None and found.mean_replicates == 2
    expected = np.array([[9, 1, 8.75, 2], [5, 1, 5, 2], [1, 1, 1.25, 2]])
    assert found.means.drop(columns="genotype").to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "planted"), [({}, 1 / 2), ({"treatments": 2, "interaction": 1}, 1 / 3)]
)
def test_planted_heritability_is_recovered_and_covered(design, planted):
    found = [heritability(panel(seed, lost=0.15, **design)).single for seed in range(50)]
    assert np.mean([each.value for each in found]) == pytest.approx(planted, abs=0.05)
    assert np.mean([each.low < planted < each.high for each in found]) >= 0.88
    assert np.mean([each.high - each.low for each in found]) < 0.6


def test_blocks_and_shared_trays_are_not_noise():
    plants = panel()
    expected = heritability(plants, ["block"]).single.value
    plants["value"] += 20 * plants["block"].astype(float)
    odd = plants.rename(columns={"block": "C(a) ~ 'b'"})
    assert heritability(odd, ["C(a) ~ 'b'"]).single.value == pytest.approx(expected)
    assert heritability(plants.assign(unit=plants["block"])).single.value == pytest.approx(expected)
    assert heritability(plants).single.value == 0


def test_designs_that_cannot_tell_are_refused():
    plants = panel()
    with pytest.raises(InputError, match="cannot tell genotypes from noise"):
        heritability(plants.assign(unit=plants["genotype"]))
    with pytest.raises(InputError, match="confounded"):
        heritability(plants.assign(bench=plants["genotype"]), ["bench"])
    with pytest.raises(InputError, match="do not vary"):
        heritability(plants.assign(value=0.1))
    with pytest.raises(InputError, match="0 genotypes"):
        heritability(plants.assign(genotype=np.nan))
