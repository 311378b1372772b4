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
able across add ah amazing amount answer anybody anyhow anymore anyways anywhere appear appeared area arrived
ask asked assume ate available away awesome awful back bad became become began begin behind believe best
better bf big bit blah bonus bought boyfriend bring brother brought btw bucks call called cant case certain
chance change check choice choices choose come comes coming comment consider considering couldnt couple course
current dad daughter day days decent decide decided delicious despite didnt different disappointed
disappointing doesnt dont doubt down due early eat eaten eating eats eh eight end ended enjoy enjoyed entire
example excellent except expect expected expecting experience fact fan fantastic far father favorite favourite
feel feeling felt figure figured find fine first five forget forgot found four fri friday friend friends full
fyi gave get gets getting gf girl girlfriend give given giving glad go goes going gone gonna good got gotta
great guess guy guys ha haha half happen happened hard hate hated heard hey hit hmm hope horrible hour hours
hubby huge husband idea im imagine imho imo impressed including incredible information inside isnt issue
issues items ive keep kept kind kinda knew know knows lady large last later leave leaving left like liked
likes liking little located location lol long look looked looking looks lot lots love loved loves loving made
make makes making man matter mean meant meh mention mentioned million mind minute minutes mom moment mon
monday month months mother name near need needed needs new next nice nine nobody non none normal noticed offer
offered oh ok okay omg one ones opinion options order ordered ordering orders overall paid parents part
particular past pay paying people perfect person pick place places please plenty plus point possible prefer
pretty previous problem put question questions read ready real realize realized reason received recommend
recommended regular remember rest result return review reviews right run sad said sat saturday saw say saying
says seated second see seem seemed seems seen sense sent serve served set seven shown side similar simply
sister sit sitting situation six small somehow somewhat somewhere son soo soon sooo sorry sort sounds spend
spot standing star stars start started stay stayed stop stopped stuff suggest sunday super supposed sure
surprised take taken takes taking talk talking taste tasted tastes tasty tell telling ten tend terrible thank
thanks thats thing things think thinking third thought three thru thurs thursday time times today told tonight
took top tried true truly truth try trying tues tuesday turn turned turns twenty twice two type typical ugh
uhm um unable understand update use used various visit visited wait waited waiting walk walked walking want
wanted wanting wants wasnt way wed wednesday week weeks well went whenever whole wife wish won wonder
wonderful wont working worse worst worth wouldnt wow write writing written wrong ya yeah year years yelp yep
yes yesterday youre yum yummy
"""

ADVERB = r"^[a-z]{3,}(?:[al]l|[bcdeghkmnrstw]|ul)ly$"  # "honestly", but not "jelly" or "family"
FILLER = (_GRAMMAR + _OTHER_LANGUAGES).split()
CHATTER = _CHATTER.split()
