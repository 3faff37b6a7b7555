"""Follow-ups that an answer invites, in words that the built-in grammar knows."""

from phytoflow.store.plans import Outline, Period, Plan

MOST = 3


def suggestions(plan: Plan, outline: Outline) -> list[str]:
    if not plan.formula:
        return []
    treatments = plan.where.get("treatment", outline.levels.get("treatment", []))
    genotypes = outline.levels.get("genotype", [])
    replicated = 1 < len(genotypes) <= outline.plants / 2
    offers = {
        f"What is the effect of treatment on {plan.formula}?": len(treatments) > 1
        and "plant_id" not in plan.where
        and plan.task != "contrast",
        "Now by area": "area" not in plan.formula and "height" in plan.formula,
        "And over the last two rounds?": plan.period == Period()
        and len(outline.rounds) > 2
        and "final" not in plan.formula,
        f"What is the heritability of {plan.formula}?": replicated and plan.task != "heritability",
        "Which images are flagged?": True,
    }
    return [question for question, fits in offers.items() if fits][:MOST]
