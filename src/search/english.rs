//! What a query needs to know of English beyond stemming.

/// Words that say nothing of the subject. They are indexed, for phrases, but a query drops them
/// unless it has no others.
const STOP_WORDS: &str = "a about an and any are as at be been being but by can could d did didn do does doesn doing don for from had has \
    have having he her hers him his how i if in into is isn it its ll m me my of on or our ours re s shall she should so such t than \
    that the their theirs them then there these they this those to us ve was wasn we were what when where which while who whom whose \
    why will with would you your yours";

/// The forms of irregular verbs and nouns, which no stemmer connects. Forms that are commonly
/// another word as well, such as `left` and `saw`, are left out.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,\
    child children,choose chose chosen,come came,deal dealt,draw drew drawn,drink drank drunk,drive drove driven,eat ate eaten,\
    fall fell fallen,feed fed,feel felt,fight fought,find found,fly flew flown,forget forgot forgotten,freeze froze frozen,\
    get got gotten,give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,\
    keep kept,know knew known,lead led,lose lost,make made,man men,mean meant,meet met,mouse mice,override overrode overridden,\
    pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,ride rode ridden,run ran,say said,see seen,seek sought,\
    sell sold,send sent,shoot shot,show shown,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,stand stood,\
    steal stole stolen,stick stuck,swim swam swum,take took taken,teach taught,tell told,think thought,throw threw thrown,\
    understand understood,wake woke woken,wear wore worn,win won,woman women,write wrote written";

/// Endings that the stemmer removes. A typed prefix may reach into one.
pub const ENDINGS: [&str; 16] = [
    "ations", "ization", "ing", "ed", "ies", "ements", "ments", "ness", "ities", "ity", "ively", "ability",
    "ible", "ences", "ances", "ically",
];

pub fn is_stop_word(plain: &str) -> bool {
    STOP_WORDS.split(' ').any(|word| word == plain)
}

/// All the forms of an irregular word, given one of them and its stem.
pub fn forms(plain: &str, stem: &str) -> impl Iterator<Item = &'static str> + use<> {
    let is_form = |form: &str| form == plain || form == stem;
    IRREGULAR
        .split(',')
        .find(|group| group.split(' ').any(is_form))
        .into_iter()
        .flat_map(|group| group.split(' '))
}
