"""The English words that the topic rules know by name. Case never matters."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


# The marks of passing a post on, what is left of a link that was cut short, and ruled lines.
NEVER_TOPICS = _words("rt rts via mt ht h/t cc http https htt www _ __")

# Nouns that could be in a post on any subject. Reports drop them when they stand alone.
EMPTY_NOUNS = _words("""
    thing things stuff lot lots bit kind kinds sort sorts couple bunch ton tons rest part way ways
    one ones someone somebody anyone anybody everyone everybody nobody none something anything
    everything nothing other others people ppl person guy man
    time times moment second seconds sec minute minutes min mins hour hours hr hrs day days week
    weeks month months year years yr yrs half while morning afternoon evening night am pm a.m. p.m.
    end idea reason fact case chance point sense need use luck course matter try lack lb lbs
    dozens hundreds thousands millions billions worries dm dms
    monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri
    january february april june july august september october november december
    jan feb apr aug sep sept oct nov dec
""")

# Words beside the sentence that can pass for nouns. They join no other noun, and reports drop them.
ASIDES = _words("""
    guys folks dude bro sir y'all yall thanks thank thx thanx thnx ty please pls plz hi hello hey
    lol lmao omg wtf btw fyi smh idk etc amp im ive ur
""")

# Nouns that say when. They are like asides, and take no adjective.
DEICTICS = _words("today tonight tonite tomorrow tmrw tmr yesterday 2day 2nite 2morrow")

# Adjectives and adverbs that count or point, and say nothing of the topic. Reports drop them.
EMPTY_WORDS = _words("""
    other same such own more most many much few several least only next last previous past
    first second third able due sure whole entire else just also even still now then there here
    so very too really pretty quite as all ever already again always actually about rather well
    yet back out up ago this that kinda any non maybe aka multiple single actual
    different diff exact supposed certain particular various numerous damn fucking freaking
""")

NEGATORS = _words("""
    not n't nt never no hardly barely neither nor cannot
    isnt arent wasnt werent aint dont doesnt didnt wont cant couldnt wouldnt shouldnt hasnt havent
    without nothing less
""")
CONTRASTS = _words("but just only")  # they end a negation: "not cheap but good"
ALTERNATIVES = _words("or")  # they carry it on: "not cheap or good"
QUESTION_WORDS = _words("how when where why")

# Verbs after which an adjective describes the subject: "the food looks great".
FORMS_OF_BE = _words("be is are was were been being am 's 're s r isnt arent wasnt werent aint")
LINKING_VERBS = _words("""
    look looks looked looking lookin seem seems seemed feel feels felt feeling sound sounds sounded
    taste tastes tasted smell smells smelled get gets got getting gotten become becomes became
    becoming stay stays stayed remain remains remained go goes went gone going turn turns turned
    appear appears appeared
""")

# Verbs after which an adjective describes the object: "makes the app slow".
CAUSING_VERBS = _words("""
    make makes made making keep keeps kept keeping find finds found leave leaves left get gets got
""")

# Other verbs whose negation falls on what follows them: "I don't think the food is good".
TRANSPARENT_VERBS = _words("""
    think believe say call consider have has had having provide provides provided offer offers
    offered give gives gave given see seen receive received
""")

# Participles that do not end in -ed, and say what state a thing is in.
PARTICIPLES = _words("lost broken stolen stuck frozen torn forgotten")

# Fixed expressions beyond those that the model has learnt, in two to four tokens.
EXPRESSIONS = _words("""
    artificial_intelligence augmented_reality virtual_reality machine_learning open_source
    real_estate human_resources human_rights civil_rights public_relations public_transport
    global_warming fast_food hot_dog soft_drink hard_drive smart_phone mobile_phone dark_mode
    first_class frequent_flyer frequent_flier boarding_pass connecting_flight round_trip red_eye
    front_desk black_friday prime_minister supreme_court middle_school operating_system
    point_of_view quality_of_life cost_of_living word_of_mouth peace_of_mind terms_of_service
    state_of_the_union bill_of_rights lost_and_found bed_and_breakfast rock_and_roll
""")

# Words that end like a regular plural and are not one, or that mean something else without the s.
NOT_PLURALS = _words("""
    news series species means lens yes his its was has does thanks congrats kudos cheers regards
    jeans pants shorts clothes glasses sunglasses scissors pajamas goods savings earnings odds
    sports arms customs headquarters premises outskirts belongings surroundings whereabouts
    diabetes measles rabies blues chaos cosmos ethos ios macos asbestos windows always perhaps
    alias atlas bias canvas christmas xmas gas texas vegas dallas kansas arkansas thomas bahamas
    airways overseas olympics politics physics economics mathematics maths ethics
    analytics logistics electronics athletics gymnastics genetics cosmetics graphics lyrics
    upstairs downstairs outdoors indoors oops sms gps dns aids trans herpes feces shambles
    congratulations shenanigans antics headphones earphones binoculars leggings sweatpants undies
    proceeds summons optics biceps bonkers barbados
""")

# Plurals that the rules of endings would miss or spoil, as plural:singular.
PLURALS = dict(
    pair.split(":")
    for pair in _words("""
    men:man women:woman children:child feet:foot teeth:tooth mice:mouse geese:goose
    wives:wife lives:life knives:knife wolves:wolf halves:half shelves:shelf thieves:thief
    leaves:leaf loaves:loaf scarves:scarf calves:calf elves:elf selves:self
    buses:bus busses:bus bonuses:bonus viruses:virus statuses:status campuses:campus gases:gas
    lenses:lens geniuses:genius circuses:circus biases:bias aliases:alias canvases:canvas
    crises:crisis analyses:analysis theses:thesis diagnoses:diagnosis quizzes:quiz
    menus:menu gurus:guru tutus:tutu cpus:cpu gpus:gpu taxis:taxi skis:ski emojis:emoji
    bikinis:bikini martinis:martini apis:api wikis:wiki safaris:safari minis:mini
    heroes:hero superheroes:superhero potatoes:potato tomatoes:tomato echoes:echo
    tornadoes:tornado volcanoes:volcano mosquitoes:mosquito mangoes:mango vetoes:veto
    aches:ache headaches:headache caches:cache niches:niche cliches:cliche mustaches:mustache
    quiches:quiche avalanches:avalanche ads:ad tvs:tv pcs:pc dms:dm cds:cd djs:dj ids:id exes:ex
    axes:axe
""")
) | {
    f"{word}s": word
    for word in _words("""
    movie cookie selfie brownie smoothie hoodie calorie zombie rookie goodie freebie newbie
    foodie veggie bestie cutie hippie auntie sweetie birdie goalie prairie genie beanie homie
    roomie groupie junkie indie techie aussie hottie pixie oldie baddie bootie barbie kiddie commie
""")
}
