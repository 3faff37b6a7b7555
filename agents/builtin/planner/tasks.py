"""What a question wants done: to rank, draw, contrast, estimate or describe."""

from phytoflow.agents.builtin.planner.choices import HIGH, LOW
from phytoflow.agents.builtin.planner.labels import Filters, Labels, noun
from phytoflow.agents.builtin.planner.measures import SUMMARIES
from phytoflow.agents.builtin.planner.words import (
    GENOTYPES,
    LABEL,
    PLANTS,
    TRAIT,
    TREATMENTS,
    AskBack,
    require_understood,
    rewrite,
    take_kinds,
)
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline, Plan, Task

RANKING = r"rank(?:s|ed|ings?)?|sort(?:ed)?|order(?:ed)?|leaderboard|league"
COMPARING = r"compar(?:e[sd]?|ing|ison)|versus|vs|against|differ(?:s|ed|ent|ently|ences?)?|than"
INTERACTION = (
    rf"g ?[x×*] ?[et]|(?:{GENOTYPES}) ?(?:by|x|×|\*) ?(?:treatment|environment)|interact\w*"
)
EFFECT = (
    r"effects?|affect(?:s|ed)?|impact(?:s|ed)?|influenced?|respon(?:d|ds|ded|ses?)|reduc(?:e[sd]?"
    r"|tion)|stunt(?:s|ed)?|alter(?:s|ed)?|contrast|matter|react(?:s|ed)?|suppress(?:es|ed)?"
    r"|inhibit(?:s|ed)?"
    "|suffer(?:s|ed)?|penalty|hurts?|hamper(?:s|ed)?"
)
CAUSING = "increased?|decreased?|changed?|lower(?:ed)?|raised?|boost|limit|delay|make|made"
CAUSING_NOW = "increases|decreases|changes|lowers|raises|boosts|limits|delays|makes|slows"
EXPLAINED = "(?:explained by|due to) (?:the )?(?:genotypes?|genetics)"
HERITABILITY = (
    r"(?:broad sense )?(?:heritab\w+|h\^?[2²])|blues?|gwas|association mapping"
    rf"|best linear unbiased estimat\w+|(?:variation|variance)(?= .*(?:genetic|{EXPLAINED}))"
    rf"|genetic|{EXPLAINED}"
)
CURVES = (
    "(?:curves?|trajector(?:y|ies)|dynamics|time ?(?:courses?|series)|trends?)"
    "|(?:over|through|against|vs|versus) time|day by day"
)
UNFOLDING = (
    "how (?!much|many|fast|quickly).*(?:chang|develop|evolv|progress)(?:e[sd]?|s|ing)?(?! with"
    "| between)"
    f"|how (?:did )?(?:the )?{LABEL}.* (?:grew|grow)"
)
DRAWING = "plot(?:ted)?|draw|graph|chart|visuali[sz]e"
HARMLESS: dict[Task, str] = {
    "rank": "pick choose select according single cover covers order",
    "growth": "change changed changes develop developed develops evolve evolved separately "
    "developing changing progress progressed progresses progression together track trace",
    "contrast": "significant significantly statistically hold holds up depend depends way big "
    "dependent large strong anova run evidence down lower higher less more vary real still "
    "survive survives remain remains persist persists significance statistical detectable "
    "noticeable measurable clear effect similarly equally cause caused yet meaningful",
    "heritability": "mean means adjusted export prepare run trait phenotype phenotypes "
    "high strong strongly highly enough worth mapping map variation variance",
    "describe": "many number count include included includes used tested taken available exist "
    "present contain contains different kinds types total here ask names got set "
    "split spread distributed divided allocated assigned arranged across experimental design "
    "layout setup structure balanced replication photographed collected extracted everything "
    "groups group labels unique distinct breakdown counts working work basic "
    "general called choose columns metadata scanned captured apply applied compared",
}
TOPICS = {
    "flags": r"flag\w*|qc|quality(?: control)?|problems?|issues?|warnings?|unusable|blurry|rejected"
    "|(?:bad|poor|failed) (?:images?|photos?|pictures?)|marked(?: as)? (?:bad|poor|suspect)",
    "dates": "when|dates?|days|rounds?|time ?points?|how (?:long|often)|duration|time ?span"
    "|schedule|frequen(?:cy|tly)|sessions",
    "traits": "traits?|measurements?|phenotypes?|variables|features|metrics|measure",
    "overview": "describe|description|overview|rundown|design|layout|set ?up|summary"
    "|summari[sz]e|what(?:'s| is) in"
    "|tell me about|how many (?:images|photos|pictures)|what data"
    "|what .*(?:experiment|trial) about|what can i ask",
}
OF_DATES = (
    "first last start started end ended begin began run ran range imaged photographed cover "
    "covered span sessions period finish earliest latest sowing sown sow planted planting stop "
    "stopped go"
)


def _take_curves(sentence: Sentence) -> bool:
    not_a_curve = "|".join([HIGH, LOW, RANKING, EFFECT, SUMMARIES["final"], SUMMARIES["mean"]])
    grows = sentence.has("grow(?:th)?|grew")
    if not (
        sentence.take(CURVES)
        or sentence.has(UNFOLDING)
        or (sentence.has(DRAWING) and not sentence.has(not_a_curve))
    ):
        return False
    sentence.take(f"growth(?! rate)|grew|grow|changes? in|{TREATMENTS}")
    if grows:
        sentence.text += " big"
    return True


def _require_comparable(filters: Filters) -> None:
    """A ranking of genotypes within two blocks would not compare the blocks."""
    pairs = [column for column, values in filters.where.items() if len(values) > 1]
    if pairs and not {"plant_id", "genotype", "treatment"} & set(pairs):
        raise AskBack(
            f"It compares plants, genotypes or treatments. Ask about one {pairs[0]} at a time."
        )


def take_task(sentence: Sentence, labels: Labels, filters: Filters) -> Task | None:
    """None if no word names a task. Filters are as the question gave them."""
    named = filters.where.get("treatment", [])
    marks = "".join(m for m in sentence.text if labels.within(m) and labels[m][1] in named)
    treatment = f"(?:{TREATMENTS}|watering{f'|[{marks}]' if marks else ''})"
    of_treatments = len(named) > 1 or sentence.has(f"{TREATMENTS}|watering")
    as_setting = len(named) == 1 and sentence.has(f"(?:under|in|within|among) (?:the )?{treatment}")
    caused = sentence.has(rf"(?:do|does|did|has) (?:the )?{treatment} (?:\w+ly )?({CAUSING}|slow)")
    caused = caused or sentence.has(rf"(?:if|whether|that) (?:the )?{treatment} ({CAUSING_NOW})")
    averaged = sentence.has(SUMMARIES["mean"])
    tasks: list[Task] = []
    if sentence.take(f"{HERITABILITY}|adjusted (?:{GENOTYPES}) means"):
        sentence.take(f"(?:{GENOTYPES}) means?")
        tasks.append("heritability")
    if averaged and sentence.take("over time"):
        if sentence.has(DRAWING):
            sentence.take(SUMMARIES["mean"])
            tasks.append("growth")
    elif not (caused or tasks) and _take_curves(sentence):
        tasks.append("growth")
    is_pair = any(len(values) > 1 for values in filters.where.values())
    compares = sentence.has(COMPARING) or (sentence.has("more|less") if is_pair else None)
    if not (compares or of_treatments or named) and sentence.has(
        f"(?:more|less) (?:big|fast|{TRAIT})"
    ):
        raise AskBack("Compared with what? Name both, or ask for the most or the least.")
    affects = (of_treatments or (named and not as_setting)) and sentence.has(EFFECT)
    split = sentence.has(f"(?:by|per|each|between|across) (?:the )?(?:{TREATMENTS})")
    split = split or (of_treatments and sentence.has("anova|t test|significant(?:ly)?"))
    if sentence.take(INTERACTION) or (
        not tasks and (caused or affects or split or (compares and of_treatments))
    ):
        if caused and not caused[1].lower().startswith("slow"):
            sentence.take(caused[1])
        if sentence.has("effects?|impact|differences?|response"):
            sentence.take("big|large")
        sentence.take(f"{EFFECT}|{TREATMENTS}|watering|between")
        tasks.append("contrast")
    elif compares:
        sides = [labels.within(side) for side in sentence.text.split(compares[0], 1)]
        if sentence.has("than") and not (all(sides) and is_pair):
            raise AskBack("It cannot apply a threshold. Ask for a ranking, or compare two names.")
        of_all = sentence.has(f"{GENOTYPES}|compare (?:the |all )*(?:{PLANTS})")
        if not is_pair and (sentence.has("versus|vs|against") or not of_all):
            raise AskBack("Compare what with what?")
        _require_comparable(filters)
        sentence.take("between")
        tasks = tasks or ["rank"]
        # "Which is shorter, X or Y?" wants the shorter one first.
        if tasks == ["rank"] and sentence.has("which|who") and not sentence.has("than"):
            rewrite(sentence, {"more": "most", "less": "least"})
    if tasks:
        sentence.take(f"{COMPARING}|{DRAWING}|more|less")
    if sentence.take(RANKING) and "rank" not in tasks:
        tasks.append("rank")
    if len(tasks) > 1:
        raise AskBack(f"One thing at a time: {' or '.join(tasks)}?")
    return tasks[0] if tasks else None


def describe(sentence: Sentence, outline: Outline, filters: Filters) -> Plan | None:
    """For a question that names no trait. None if it is not about what the experiment holds."""
    columns = {name: noun(name) for name in [*outline.levels, *outline.numbers]}
    topics = take_kinds(sentence, TOPICS)
    named = take_kinds(sentence, columns)
    has_plants = "plant_id" in named or sentence.take("replicates|reps")
    named = [name for name in named if name != "plant_id"]
    topic = topics[0] if topics and topics[0] != "overview" else None
    several = len(set(topics) - {"overview"}) > 1 or (topic and named)
    # The overview holds the design, but neither the flags nor any column's numbers.
    if several and ("flags" in topics or set(named) & set(outline.numbers)):
        return None
    if several or len(named) > 1:
        topic = "overview"
    topic = topic or ("column" if named else "plants" if has_plants else min(topics, default=None))
    if not topic:
        return None
    extra = OF_DATES if "dates" in topics else "imaged"
    extra += " brief short long" * bool(topics)
    if topic == "flags":
        extra = "raised bad poor fail failed checks or aware worry quality anything segmentation"
    try:
        require_understood(sentence, f"{HARMLESS['describe']} {extra} pictures")
    except AskBack:
        return None
    column = named[0] if topic == "column" else None
    return Plan.model_validate(
        {"experiment": outline.name, "task": "describe", "topic": topic, "column": column}
        | vars(filters)
    )
