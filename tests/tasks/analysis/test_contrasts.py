import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from phytoflow.store.errors import InputError
from phytoflow.tasks.analysis.contrasts import contrasts
from phytoflow.tasks.analysis.replicates import differ, genotype_means


def trial(seed=0, genotypes="ABC", plates=3, each=1, plate_sd=0.0, effect=0.0, lost=0.0):
    """Treatment goes to whole plates if they have an effect, else to single plants."""
    random = np.random.default_rng(seed)
    levels = [["drought", "well-watered"], range(plates), list(genotypes), range(each)]
    names = ["treatment", "plate", "genotype", "copy"]
    plants = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    plate = plants.groupby(["treatment", "plate"]).ngroup()
    noise = random.normal(size=len(plants)) + random.normal(0, plate_sd, 2 * plates)[plate]
    plants["value"] = noise + effect * (plants["treatment"] == "drought")
    plants["unit"] = (plate if plate_sd else plants.index).astype(str)
    return plants[random.random(len(plants)) >= lost].rename_axis("plant_id")


def test_tests_agree_with_statsmodels_whatever_the_names():
    plants = trial(plates=6, lost=0.2, effect=1)
    plants = plants.assign(block=plants["plate"].astype(str), size=np.sin(plants.index))
    model = ols("value ~ C(genotype, Sum) * C(treatment, Sum) + block + size", plants).fit()
    expected = anova_lm(model, typ=3).filter(like="Sum", axis=0)
    odd = {"block": "1 + C(x)", "size": "it's ~ `size`"}
    plants = plants.rename(columns=odd).replace({"A": "all", "B": "nan", "C": "x[T.1]:'"})
    found = contrasts(plants, list(odd.values()))
    assert found.tests["p"].tolist() == pytest.approx(expected["PR(>F)"].tolist())
    assert found.table["genotype"].isna().tolist() == [True, False, False, False]


@pytest.mark.parametrize("genotypes", ["ABC", [None]])
def test_treatment_is_tested_between_plates(genotypes):
    plants = trial(genotypes=genotypes, each=4, plate_sd=3)
    plates = plants.groupby(["treatment", "unit"])["value"].mean()
    expected = stats.ttest_ind(plates["drought"], plates["well-watered"])
    found = contrasts(plants)
    overall, test = found.table.iloc[0], found.tests.set_index("term").loc["treatment"]
    assert [overall["low"], overall["high"]] == pytest.approx(expected.confidence_interval())
    assert [test["p"], test["df_residual"]] == pytest.approx([expected.pvalue, 4])
    assert (overall["n"], overall["n_reference"]) == (3, 3)


@pytest.mark.parametrize("design", [{}, {"plate_sd": 3, "each": 2, "lost": 0.2}])
def test_false_positives_are_as_rare_as_promised(design):
    results = [contrasts(trial(seed, plates=4, **design)) for seed in range(80)]
    tables = [each.table for each in results]
    assert 0.02 < np.mean([each.tests["p"] < 0.05 for each in results]) < 0.09
    assert np.mean([(table["p_adjusted"] < 0.05).any() for table in tables]) < 0.09
    assert 0.9 < pd.concat(tables).eval("low < 0 < high").mean() < 0.99


def test_a_planted_effect_is_found_and_holm_corrects_the_family():
    table = contrasts(trial(plates=40, effect=2)).table
    assert table["difference"].tolist() == pytest.approx([2] * 4, abs=0.7)  # Three standard errors.
    assert np.allclose(table["p_adjusted"], multipletests(table["p"], method="holm")[1], atol=0)


@pytest.mark.parametrize(
    ("other", "reference"), [("ABA", "Mock"), ("0.5 mM", "0mM"), ("A", "WW_1"), ("b", "a")]
)
def test_the_reference_is_what_looks_like_a_control(other, reference):
    plants = trial().replace({"drought": other, "well-watered": reference})
    assert set(contrasts(plants).table["reference"]) == {reference}


def test_one_plate_per_treatment_gives_no_p_value():
    found = contrasts(trial(plates=1, each=5, plate_sd=1))
    assert found.table["p"].isna().all() and found.table["difference"].notna().all()
    assert np.isnan(found.tests["p"][1]) and "one replicate" in " ".join(found.notes)


def test_unreplicated_genotypes_are_pairs():
    plants = trial(genotypes="ABCDE", plates=1)
    found = contrasts(plants)
    expected = stats.ttest_rel(plants["value"][:5], plants["value"][5:]).pvalue
    assert found.table["p"].tolist() == pytest.approx([expected, *[np.nan] * 5], nan_ok=True)


def test_what_is_confounded_or_missing_is_named_and_not_estimated():
    plants = trial().assign(room=lambda plants: plants["treatment"] + " room", size=1.0)
    plants.loc[:1, "size"] = np.nan
    found = contrasts(plants, ["room", "size"])
    assert found.table["difference"].isna().all() and found.tests["p"].isna().tolist()[1]
    assert "2 plants with no size" in found.notes[0] and "room" in found.notes[1]
    found = contrasts(plants.query("genotype != 'C' or treatment == 'drought'"))
    differences = found.table["difference"]
    assert differences[0] == pytest.approx(differences[1:3].mean()) and np.isnan(differences[3])
    assert "drought in C" in found.notes[0]
    nested = contrasts(plants.assign(genotype=plants["room"]))
    assert nested.table["difference"].isna().all() and nested.tests["p"].isna().all()
    assert contrasts(plants.assign(value=0.1)).table["p"].isna().all()
    with pytest.raises(InputError, match="1 treatment"):
        contrasts(plants.query("treatment == 'drought'"))


def test_genotype_means_weigh_units_alike_and_adjust_for_blocks():
    columns = {"genotype": "AAAABBC", "unit": "1123456", "block": "xxxyxyy"}
    plants = pd.DataFrame({name: list(letters) for name, letters in columns.items()})
    plants = plants.assign(value=[0.0, 2, 1, 11, 3, 13, 12], treatment=np.nan)
    plain = genotype_means(plants).set_index("genotype")
    margin = stats.t.ppf(0.975, 2) * 10 / 3
    assert plain.loc["A"].tolist() == pytest.approx(
        [13 / 3, 13 / 3 - margin, 13 / 3 + margin, 3, 4]
    )
    assert list(plain.index) == ["C", "B", "A"] and np.isnan(plain["low"]["C"])
    adjusted = genotype_means(plants, ["block"]).set_index("genotype")["value"]
    assert adjusted.to_dict() == pytest.approx({"B": 8, "C": 7, "A": 6})
    assert genotype_means(plants.assign(pot=plants["genotype"]), ["pot"])["value"].isna().all()


def test_differ_is_tukeys_test():
    plants = trial(genotypes="ABCD", lost=0.2).assign(treatment=np.nan)
    expected = stats.tukey_hsd(*[group for _, group in plants.groupby("genotype")["value"]])
    assert differ(plants, "A", "C") == pytest.approx(expected.pvalue[0, 2])
    assert differ(plants.assign(unit=plants["genotype"]), "A", "C") is None
