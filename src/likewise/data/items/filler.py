"""Words that say nothing about an item, and would read badly in a reason ("shares: the, very")."""

_GRAMMAR = """
a about above after again against ago all almost along already also although always am among an and another
any anyone anything anyway are aren't around as at be because been before being below between both but by came
can can't cannot could couldn't did didn't do does doesn't doing don't done during each either else enough etc
even ever every everyone everything few for from further had hadn't has hasn't have haven't having he he'd her
here hers herself him himself his how however i i'd i'll i'm i've if in instead into is isn't it its itself
just least less let many may maybe me might more most much must my myself neither never no nor not nothing now
of off often on once only onto or other others our ours ourselves out over own per perhaps quite rather really
same several shall she should shouldn't since so some someone something sometimes still such than that the
their theirs them themselves then there therefore these they they'd they'll they're they've this those though
through thus to too toward towards under unless until up upon us very via was wasn't we we'd we'll we're we've
were weren't what whatever when where whether which while who whom whose why will with within without won't
would wouldn't yet you you'd you'll you're you've your yours yourself
"""

# Only the commonest, and none that is also an English word.
_OTHER_LANGUAGES = """
de del el en es la las los para por que se su un una
au aux avec dans des du est et le les qui sur une
das dem der ein eine für ist mit und von zu
della di il che da em uma het een
और का की के को में से है हैं です ます した して ある いる この その から
"""

# Praise, blame and storytelling: they tell how a visit went, not what the item is.
_CHATTER = """
able absolutely actually amazing anywhere arrived ask asked ate away awesome awful back bad basically believe
best better big bit bought bring brought call called cant certainly check come comes coming completely couple
day days decent decided definitely delicious didnt different disappointed disappointing doesnt dont down early
eat eaten eating end ended enjoy enjoyed entire especially exactly excellent except expect expected experience
extremely fact fan fantastic far favorite favourite feel feeling felt finally find fine first five found four
full gave get gets getting give given giving glad go goes going gone good got great guess guy guys half
happened hard heard highly honestly hope horrible huge idea im impressed incredible inside ive keep kept kind
kinda knew know large last later leave left like liked likes literally little lol long look looked looking
looks lot lots love loved loves made make makes making mean mind minute minutes mostly need needed needs new
next nice oh ok okay one ones order ordered ordering orders overall part past people perfect perfectly person
place places please plenty plus point pretty probably put reason recently recommend recommended remember
return review reviews right said sat saw say says second see seem seemed seems seen serve served side simply
small somewhat soon sort star stars start started stop stopped stuff super sure take taken takes taking tasty
tell terrible thank thanks thing things think thinking thought three time times today told took top totally
tried truly try trying twice two unfortunately use used usually visit visited want wanted wants wasnt way week
weeks well went whole wish wonderful worst worth wow wrong yeah year years yelp yes yum yummy
"""

FILLER = (_GRAMMAR + _OTHER_LANGUAGES).split()
CHATTER = _CHATTER.split()
