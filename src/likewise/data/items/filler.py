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
able absolutely across actually add ah amazing amount anyways anywhere area arrived ask asked ate available
away awesome awful back bad basically behind believe best better big bit bought boyfriend bring brought bucks
call called cant certainly change check choice choices choose come comes coming completely couple course
daughter day days decent decided definitely delicious despite didnt different disappointed disappointing
doesnt dont down due early eat eaten eating eh end ended enjoy enjoyed entire especially exactly example
excellent except expect expected experience extremely fact fan fantastic far favorite favourite feel feeling
felt finally find fine first five found four friend friends full gave get gets getting girl girlfriend give
given giving glad go goes going gone good got great guess guy guys haha half happen happened hard hate hated
heard hey highly hit honestly hope horrible hours huge husband idea im impressed including incredible inside
items ive keep kept kind kinda knew know knows lady large last later leave left like liked likes liking
literally little located location lol long look looked looking looks lot lots love loved loves loving made
make makes making man mean meh mention mentioned mind minute minutes mom month months mostly name near need
needed needs new next nice non none noticed offer offered oh ok okay omg one ones options order ordered
ordering orders overall paid part past pay people perfect perfectly person pick place places please plenty
plus point prefer pretty probably problem put quickly read ready real reason recently recommend recommended
regular remember rest return review reviews right run sad said sat saw say says seated second see seem seemed
seems seen seriously serve served set side similar simply sit sitting small somewhat soon sorry sort sounds
spend spot star stars start started stop stopped stuff suggest super sure surprised take taken takes taking
talk talking taste tasted tastes tasty tell terrible thank thanks thing things think thinking thought three
thru time times today told tonight took top totally tried truly try trying twice two type typical um
unfortunately use used usually visit visited wait waited waiting walk walked walking want wanted wants wasnt
way week weeks well went whenever whole wife wish won wonderful working worse worst worth wow wrong ya yeah
year years yelp yep yes yesterday yum yummy
"""

FILLER = (_GRAMMAR + _OTHER_LANGUAGES).split()
CHATTER = _CHATTER.split()
