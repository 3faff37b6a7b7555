"""Everyday and lab talk that cannot bear on a plan.

A word belongs in FILLER only if it can narrow, order or measure nothing wherever it stands. One
that could ('good', 'paper', 'rest') is passed over only inside a phrase of TALK.
"""

FILLER = """
a about across all along also among amongst an and any are as at be been being but by can could d
did do does doing done during each every for from had has have having how i if in into is it its
ll m me my of on one ones our out per re s so that the their them then there these they this those
to under us ve was we were what whether which who whose with within would you your
itself themselves here again instead just now only same much
hello hey hi dear please pls plz kindly thank thanks thx cheers sorry ok okay oh ah hmm hm um uh
yes yeah yep alright anyway btw fyi wow oops
actually really exactly basically simply specifically particularly especially honestly maybe
perhaps possibly probably roughly approximately briefly overall altogether ultimately eventually
already indeed even anyhow somehow definitely truly genuinely purely solely ideally
want wants wanted need needs needed like love wish hope hoping wonder wondered wondering curious
keen interested appreciate able possible help trying try let lets mind remind know learn
understand ask asking question
analyse analysis analyze calculate calculated check compute computed determine display estimate
estimates estimated evaluate assess examine explore fetch find generate get gets getting give grab
identify inspect investigate list listed listing look looked looking looks make name print produce
produced provide pull put report retrieve return see seen send share show showed showing shown
shows tabulate tell test use using create prepare obtain quantify consider considering
achieve achieved attained became become becomes came come comes ended exhibit exhibited exhibits
experienced got gotten grown managed measured perform performed performers performing reach reached
reaches reaching recorded seem seems seemed appear appears appeared turn turned turns
attain happen remember recall gave read asked say imaged photographed sit sits stand stands
based regarding concerning terms according basis wise
data dataset experiment trial study image images imaging photos pictures result results table value
values numbers thing score scores level levels
rosette rosettes shoot shoots canopy canopies
"""
PEOPLE = (
    "pi|supervisor|advis[eo]r|boss|professor|prof|colleague|collaborator|co-?author|reviewer"
    "|referee|editor|student|postdoc|technician|breeder|committee|team|lab ?mate|manager|funder"
    "|statistician|partner|client"
)
OCCASIONS = (
    "meeting|talk|poster|paper|manuscript|thesis|dissertation|chapter|section|report|slides?"
    "|presentation|grant|proposal|seminar|conference|review|write-?up|notes|notebook|records"
    "|methods|supplement|appendix|abstract|revision|rebuttal|update|reference|context|lecture"
    "|class|crossing|crosses|sequencing|extraction|rna-?seq|qpcr|genotyping|breeding|follow-?up"
    "|figure|legend|caption|draft|article|preprint|summary|application|club|viva|defen[cs]e|demo"
)
OF_OCCASIONS = (
    "a|an|the|my|our|next|upcoming|lab|group|team|committee|progress|methods|results|phd|msc|own"
    "|grant|thesis|conference|rna|dna|supplementary|annual|weekly|project|journal"
    r"|(?:tomorrow|today|(?:mon|tues|wednes|thurs|fri)day|week)'s"
)
SOON = r"tomorrow|next (?:week|month)|this afternoon|on (?:mon|tues|wednes|thurs|fri)day"
PRAISE = (
    "great|good|nice|cool|perfect|lovely|excellent|brilliant|awesome|interesting|fine|right|well"
    "|sure|wait|hang on|got it|i see|makes sense|helpful|useful|surprising|odd|neat|wonderful"
)
OPENS, CLOSES = r"(?:^|(?<=[,.!?;:\u2013\u2014]))\s*", r"(?=\s*(?:[,.!?;:\u2013\u2014]|-\s|$))"
TALK = (
    rf"(?:for|ahead of) (?:(?:{OF_OCCASIONS}) )*(?:{OCCASIONS}|{PEOPLE})(?: (?:{SOON}))?",
    rf"(?:(?:my|our|a|the|one of (?:my|our|the)) )?(?:(?:lab|greenhouse|facility|project|phd) )?"
    rf"(?:{PEOPLE})s?(?: \d)?(?: (?:is|are|has|have"
    r"|keeps|would|just|also))? (?:wants?|wanted|needs?|ask(?:s|ed|ing)?|like|wonders|wondering"
    r"|requested|curious)(?: (?:me|us))?(?: (?:to know|to see|for))?",
    rf"{OPENS}(?:(?:ok|okay|oh|ah|hmm|very|that's|that is|that was|that looks|looks|that) )*"
    rf"(?:{PRAISE})(?: thanks)?{CLOSES}",
    rf"{OPENS}(?:hi|hello|hey|morning|afternoon|evening|greetings)(?: there| all| again)?"
    rf"|good (?:morning|afternoon|evening)",
    "(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| in advance| for that)?",
    "(?:(?:just|a|one) )*(?:quick|simple|silly|small|more|another|last|final) (?:question|thing)"
    rf"|(?:a )?(?:quick|sanity|rough)(?: sanity)? (?:check|look|idea)|quick one|real quick"
    rf"|{OPENS}quick(?:ly)?|(?<=you\s)quickly|quick(?= (?:plot|graph|table|list|ranking|summary))",
    "out of (?:curiosity|interest)|by the way|if (?:possible|you can|you could)|by any chance"
    "|(?:when|if) you (?:get|have) a (?:chance|moment|minute|second|sec)|if you don't mind"
    "|sorry to bother you|no rush|asap|to be (?:honest|clear|sure)|in general|in particular"
    "|on second thoughts?|while you're at it|go ahead and|any (?:idea|chance)|for a start",
    "(?:it would|it'd|that would|that'd) be (?:great|good|nice|helpful|useful|handy)"
    "|(?:i|we)(?: would|'d) be grateful|do you think|i (?:think|guess|suppose|forget|forgot)"
    "|(?:sort|kind) of(?= (?:curious|wonder))|(?:i|we) (?:can't|cannot|don't) (?:remember|recall)",
    r"i\.e\.?|in other words|that is to say|a (?:sense|feel) (?:of|for)|at all",
    "(?:will|might) you|(?:should|shall|might|may) (?:i|we)(?= (?:know|see|ask|have|get|be))"
    "|(?:i|we) (?:should|will|must)(?= (?:know|be aware|need|want))|for (?:now|the moment|starters)"
    "|of the (?:bunch|lot)|we've got|if any|in your (?:view|opinion)|at a glance|in a nutshell"
    "|(?:the )?whole (?:set|lot|panel|collection|population)|(?:in|of) (?:the|our|my|this) panel"
    r"|(?<=the\s)very(?= (?:first|last|latest|start|end|beginning))|side by side|head to head",
    "do me a favou?r(?: and)?|shall we|ought to|a (?:little )?bit(?= about)|spot[ -]check"
    "|(?:would|do) you (?:expect|reckon)|(?<=\\s)or not(?=\\s*[?.]|$)"
    "|or is (?:it|that) (?:just |only )?(?:noise|chance)|(?:beyond|more than) (?:noise|chance)",
    "hope (?:you're|you are|all is|all's) (?:doing )?(?:well|ok|good)|(?:i'm|i am) not sure"
    rf"|{OPENS}no(?=,)|(?:a )?quick(?= (?:rundown|overview|comparison|test|chart|figure|sample))",
)
