"""Shorthand and idioms, put into the plain words that the rest of the grammar reads."""

import re

from phytoflow.agents.builtin.planner.labels import LIST
from phytoflow.agents.builtin.planner.periods import MONTH
from phytoflow.agents.builtin.planner.talk import CLOSES, TALK
from phytoflow.agents.builtin.planner.words import COUNT, GENOTYPES, LABEL, PLANTS, rewrite
from phytoflow.agents.builtin.sentence import Sentence

ROWS = f"(?:{PLANTS}|{GENOTYPES})"
SHORTHAND = {
    "w/o|w/out|excl\\.?": "without",
    r"w/": "with",
    r"vs\.": "vs",
    "diffs?": "difference",
    "desc|high-low": "descending",
    "asc|low-high": "ascending",
    "b/w|btwn?": "between",
    "ht": "height",
    "@": "at",
    "wks": "weeks",
    "wk": "week",
    "rnds?": "round",
    "sig|signif": "significant",
    r"rel\.?(?= growth)": "relative",
    r"abs\.?(?= growth)": "absolute",
    "init": "initial",
    "indiv": "individual",
    r"(last|past|first) (\d+) ?d": r"\1 \2 days",
    r"(top|bottom)(\d+)": r"\1 \2",
    r"n(?= (?:per|by|of|in|for|plants|images))|no\. of|#(?: of)?(?= [a-z])|sample sizes?": "count",
    rf"(?<={LABEL})\s*[+&](?=\s*{LABEL})": " and",
    rf"minus(?= {LABEL})|no(?= {LABEL})": "without",
    r"(low|high)(?:est)? *(?:->|\u2192) *(low|high)(?:est)?": r"\1 to \2",
    r"half a dozen": "6",
    r"(?:a |one |(?<=top\s)|(?<=bottom\s)|(?<=the\s))dozen": "12",
}
IDIOMS = {
    "rather than|as opposed to|in place of": "instead of",
    "(?:sett?|putt?|leav)(?:e|ing)? aside|hid(?:e|ing)|disregard(?:ing)?|discard(?:ing)?|barring"
    "|get(?:ting)? rid of|(?:throw|kick|cut)(?:t?ing)? out|(?:don't|do not) (?:include|count|use)"
    "|forget(?: about)?|with the exception of|besides": "without",
    rf"(?:sett?|putt?|leav)(?:e|ing)? (?:the )?({LIST})(?: (?:{PLANTS}))? aside": r"without \1",
    rf"(?<=,\s)not (?:the |by |per )?({ROWS})": r"instead of \1",
    "(?:pool(?:ed|ing)?|combin(?:ed|ing))(?: across| over)?(?: both| all| the)* treatments"
    "|(?:both |all )?treatments (?:pooled|combined|together)|(?:regardless|irrespective) of "
    "treatment": "all treatments",
    "(?:from|out of|off) (?:the|that|this) (?:plot|graph|chart|figure|list|ranking|table)": "",
    "(?:work|figure|find|pull|pick|point|single|dig|print) out|(?:pull|bring|look) up": "show",
    "(?:going|judging|judged|as seen|as measured|seen|viewed) (?:by|from|on|in)": "by",
    "when it comes to|with (?:respect|regard) to|as regards": "for",
    "(?:stack|measure|line) up|league table": "rank",
    "(?:arranged?|put) in order|arranged?": "rank",
    "(?:comes?|came) (?:out )?(?:on top|first)|wins|leads the (?:pack|field)": "top",
    r"(?:stay|remain)(?:s|ed)?(?= (?:the )?(?:most|least|\w+est))": "were",
    "(?:do|did|does|done|doing) to|(?:make|made|makes) (?:a|any) difference": "affect",
    "(?:any )?(?:evidence|signs?|indication|hint) (?:that|of|for)|is it true that": "is",
    "^(?:across|over|in) (?:both|all) treatments(?=, (?:which|who|rank))": "",
    r"(?:the )?(?:two|2) (treatments|conditions|regimes)": r"\1",
    "(?:the )?(?:two|both|2) (?:treatment|watering) (?:groups|regimes)": "treatments",
    "(?:treatment|watering) groups": "treatments",
    "(?:with )?(?:one|a|a separate|separate) (?:line|curve|trace)s? (?:per|for each) "
    f"({ROWS})": r"curves by \1",
    "(?:broken down|split(?: up)?|grouped|colou?red|separately|separated) (?:by|for)": "by",
    rf"(?:at|on) the ({ROWS})[ -]level|({ROWS})[ -](?:level|wise)": r"by \1\2",
    rf"({ROWS}) by \1": r"by \1",
    "(?:as |in )?an? (?:line |simple )?(?:figure|graph|chart|plot)(?: of| showing)?": "plot",
    "(?:through|across|over) (?:the course of )?the "
    "(?:experiment|trial|study|season)": "throughout",
    "as a function of time|with time|as time (?:goes|went) (?:on|by)": "over time",
    "(?:at|by) the (?:finish|close)|in the end|(?:finish(?:ed)?|wound) up|at present|as things "
    "stand|these days": "at the end",
    "(compact|round|circular) (?:in )?shaped?": r"\1",
    r"(\w+est) (?:in )?(?:shape|colou?r|stature)": r"\1",
    rf"(?:does|did|do|would) (?:that|this|the|it)(?: ranking| order| result| picture| effect)? "
    rf"(?:still )?(?:change|hold(?: up)?|look(?: like)?)(?: if| when|{CLOSES}|(?= (?:for|in|with"
    "|under|without)))": "same",
    "(?:still |also )?(?:true|the case) (?:of|for|in|with|under)": "same for",
    "(?:what|how) (?:happens )?if|(?:i|we) (?:actually |really )?meant": "what about",
    r"(?:narrow|zoom|filter|cut|trim|whittle)(?:ing)?(?: it| that| this| things| the list)?"
    r"(?: down| in)? (?:to|on)|(?:restrict|limit|confin)(?:e|ed|ing)?(?: it| that| this"
    r"| things| the \w+)? to|(?:focus|concentrat)(?:e|s?ing)? on|stick(?:ing)? to": "only",
    "(?:(?:swap|switch)(?: it| that| this)?|change (?:it|that|the trait))(?: over)? to": "instead",
    "(?:extend|expand|widen|lengthen|shorten|bump|increase|reduce) (?:it|that"
    "|the list)(?: up)? to": ("make that"),
    "(?:is|was|are) (?:down|attributable) to|accounted for by": "is due to",
    "lag(?:s|ged|ging)?(?: furthest| the most)?(?: behind)?(?= in)|furthest behind": "lowest",
    "(?:what|which) (?:kinds?|sorts?|types?) of (?:things|data)(?= .*measure)": "what traits",
    "(?:over )?what (?:time )?period|what time ?frame|date range": "what dates",
    "(?:the )?gap(?= .*between)": "difference",
    "(?:proportion|fraction|share|percentage|part) of (?:the )?(?=varia)(\\w+)": r"\1",
    "(?:across|over|through) (?:the )?(?:imaging )?(?:rounds|time ?points|weeks)(?= (?:for|in"
    rf"|of|by|per)|{CLOSES})": "over time",
    "tells? (?:us|me|you) (?:the )?most about|(?:most )?informative (?:about|for|of)": "predict",
    f"(?:the )?(?:start|beginning) of ({MONTH})": r"1 \1",
    "(?:until|till|to|through to) the end of the (?:experiment|trial|study)": "until the end",
    rf"({COUNT}) instead of (?:{COUNT})": r"make that \1",
    f"(?:a )?(?:random )?(?:handful|selection) of,? (?:say,? )?({COUNT})": r"sample of \1",
    "(?:chosen|picked|selected|drawn) (?:at random|randomly)": "at random",
    "(?:only|just) count(?:ing)?|counting (?:only|just)": "only",
    "what (?:exactly |else )?(?:was|were|got|did you|did we) (?:measured?|recorded?)(?=[?. ]*$)": (
        "what traits"
    ),
    "(?:most )?(?:useful|important|helpful|informative) (?:for|in|when) predicting": "predict",
    "(?:re-?run|re-?do|repeat) (?:it|that|this)": "same",
}
REST = (
    rf"(?:out of|of|among|from|for) (?:the|all the) (?:rest|others|remainder)"
    rf"|(?:remaining|other)(?= (?:{ROWS}|ones))|(?:of|among) (?:those|what's|what is) left"
)


def make_plain(sentence: Sentence) -> None:
    """Labels must be marked first, so that none is read as shorthand."""
    for words in TALK:
        sentence.take(words)
    sentence.text = re.sub(r"(?i)\bw/(?!o\b|out\b)(?=\w)", "with ", sentence.text)
    rewrite(sentence, SHORTHAND)
    rewrite(sentence, IDIOMS)
