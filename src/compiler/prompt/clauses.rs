//! Clauses: where one request may end and another begin, which are negated, and which wait for which.

use super::{Extent, Form, Token, Tokens};
use crate::compiler::lexicon::{Class, Classes, Known, Word};

/// How many words may stand before a clause's verb, as in "and then I would also like you to".
const MAX_LEAD: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Clause {
    pub extent: Extent,
    /// The token of the verb that opens the request, if one does.
    pub verb: Option<usize>,
    pub opens_sentence: bool,
    /// It opens with a word such as `then` or `also`.
    pub is_marked: bool,
    pub is_question: bool,
    pub is_negated: bool,
    /// Its sentence has an `if` or an `unless`.
    pub is_conditional: bool,
    /// It asks how or whether to do something.
    pub asks_how: bool,
    /// A clause runs after those with a lower step.
    pub step: i32,
}

/// `is_verb` knows the verbs of the tools at hand.
pub fn clauses(tokens: &Tokens, is_verb: &dyn Fn(&Word) -> bool) -> Vec<Clause> {
    let splitter = Splitter { tokens, is_verb };
    let mut clauses: Vec<Clause> = Vec::new();
    let (mut start, mut has_content, mut last_step) = (0, false, 0);
    for at in 1..=tokens.len() {
        let previous = tokens.before(at, 1);
        has_content |= previous.is_alphanumeric() && !previous.word.is_function() && !is_discourse(previous);
        let ends = at == tokens.len() || splitter.opens_sentence(at) || has_content && splitter.opens_clause(at);
        if ends {
            let clause = splitter.describe(Extent::new(start, at), clauses.last(), last_step);
            last_step = last_step.max(clause.step);
            clauses.push(clause);
            (start, has_content) = (at, false);
        }
    }
    for sentence in clauses.chunk_by_mut(|_, next| !next.opens_sentence) {
        let is_conditional = sentence.iter().any(|clause| clause.is_conditional);
        sentence.iter_mut().for_each(|clause| clause.is_conditional = is_conditional);
    }
    clauses
}

impl Clause {
    /// Whether the user may not want done what the clause speaks of. A plan has no way to say "only if".
    pub fn is_hypothetical(&self) -> bool {
        self.is_conditional || self.asks_how
    }
}

struct Splitter<'a> {
    tokens: &'a Tokens<'a>,
    is_verb: &'a dyn Fn(&Word) -> bool,
}

impl Splitter<'_> {
    fn opens_sentence(&self, at: usize) -> bool {
        let (token, mark, word) = (self.tokens.at(at), self.tokens.before(at, 1), self.tokens.before(at, 2));
        let is_abbreviation = mark.reads(".")
            && word.form == Form::Word
            && (word.text.len() == 1
                || word.is_any(&["mr", "mrs", "ms", "dr", "st", "vs", "no", "jr", "inc", "mt", "sr"]))
            && !(token.is_capitalized() && (token.word.is_function() || token.word.is_verb()));
        let is_stop = mark.is_any(&[".", "?", "!", ";"]) && !token.glued && !is_abbreviation && !mark.literal;
        let ends_quotation = mark.is_quote() && word.is_any(&[".", "?", "!"]) && !token.glued && token.is_capitalized();
        let is_new_line = token.opens_line && !mark.is_any(&[":", ","]);
        at == 0 || !token.literal && (is_stop || ends_quotation || is_new_line)
    }

    fn opens_clause(&self, at: usize) -> bool {
        let (token, next) = (self.tokens.at(at), self.tokens.at(at + 1));
        if token.literal || token.glued && token.form == Form::Word {
            return false;
        }
        let is_joint =
            token.is_any(&[",", "and", "but", "or", "nor", "&", "so", "—"]) || token.reads("-") && !token.glued;
        let lead = self.lead(at);
        let words = || self.tokens.within(lead).iter();
        match token.folded.as_ref() {
            "then" => !self.tokens.at(at + 2).reads("tomorrow"),
            "except" | "excluding" => true,
            "instead" | "rather" => next.is_any(&["of", "than"]),
            "without" | "before" | "after" | "once" | "when" if self.is_gerund(at + 1) => true,
            "before" | "after" | "once" => next.is_any(&["you", "that", "which"]),
            "followed" => next.reads("by"),
            "if" | "unless" => {
                !self.tokens.before(at, 1).word.is_verb() && !self.tokens.before(at, 1).is_any(&["what", "me"])
            }
            _ if !is_joint => false,
            _ if words().any(|word| word.is(Class::Sequence) || word.is(Class::Addition)) => true,
            _ if words().any(|word| word.is(Class::Negator) && !word.is_any(&["no", "without"])) => true,
            _ if words().any(|word| word.is_any(&["what", "how", "you", "i", "i'd", "please", "who"])) => true,
            _ => self.is_request_verb(lead.end),
        }
    }

    /// The marks and function words that a clause starting at `at` opens with.
    fn lead(&self, at: usize) -> Extent {
        let leads = |token: &&Token| {
            let is_article = token.is(Class::Article) && !token.is_any(&["that", "this", "'s"]);
            let is_mark = token.form == Form::Mark && !token.literal;
            is_mark || !token.literal && !is_article && (token.word.is_function() || is_discourse(token))
        };
        Extent::new(at, at + self.tokens.iter().skip(at).take(MAX_LEAD).take_while(leads).count())
    }

    /// A verb, and not the noun of the same spelling in "the name and email of".
    fn is_request_verb(&self, at: usize) -> bool {
        let (token, next, previous) = (self.tokens.at(at), self.tokens.at(at + 1), self.tokens.before(at, 1));
        let is_noun = next.is_any(&["of", "is", "are", "as", "=", ":", ",", "_", "-"]) && !self.tokens.is_portuguese
            || previous.is(Class::Preposition) && !previous.is_any(&["to", "of", "in"])
            || token.is_capitalized() && Known::find(token.text).is_some()
            || token.is_capitalized()
                && next.is_capitalized()
                && previous.is_any(&[",", "and"])
                && !self.tokens.before(at, 2).word.is_function();
        token.form == Form::Word && !token.literal && !is_noun && (token.word.is_verb() || (self.is_verb)(&token.word))
    }

    fn is_gerund(&self, at: usize) -> bool {
        let token = self.tokens.at(at);
        let is_english =
            token.folded.ends_with("ing") && !token.is_capitalized() && token.word.effects.meets(Classes::VERB);
        let in_portuguese = |at: usize| self.tokens.is_portuguese && self.tokens.at(at).word.is_verb();
        is_english || in_portuguese(at) || token.reads("of") && in_portuguese(at + 1)
    }

    fn describe(&self, extent: Extent, previous: Option<&Clause>, last_step: i32) -> Clause {
        let tokens = self.tokens;
        let lead = Extent::new(extent.start, self.lead(extent.start).end.min(extent.end));
        let leads_with = |words: &[&str]| tokens.within(lead).iter().any(|token| token.is_any(words));
        let has_class = |class| tokens.within(lead).iter().any(|token| token.is(class));
        let opens_sentence = self.opens_sentence(extent.start);
        let same_sentence = previous.filter(|_| !opens_sentence);
        let head = tokens.at(lead.end);
        let has_verb =
            lead.end < extent.end && (head.word.is_verb() || (self.is_verb)(&head.word) || self.is_gerund(lead.end));

        let negates = |at: usize| {
            tokens.at(at).is(Class::Negator) && !(tokens.at(at).reads("no") && tokens.at(at + 1).reads(","))
        };
        // "It should not exceed 300" states a limit.
        let is_limit = !has_verb && tokens.within(extent).iter().any(|token| token.is_any(&["than", "exceed"]));
        let is_refusal = lead.indices().any(negates)
            && !is_limit
            && !head.is_any(&["forget", "hesitate", "mind", "know", "remember"])
            || leads_with(&["except", "rather"])
            || leads_with(&["instead"]) && leads_with(&["of"])
            || head.is_any(&["excluding", "refrain", "skip"])
            || head.is_any(&["avoid", "stop"]) && self.is_gerund(lead.end + 1);
        // "Don't delete it or rename it" forbids both; "don't delete it, just rename it" does not.
        let turns = leads_with(&["but", "just", "only", "instead", "then", "please", "i", "so"]);
        let carries_on = !turns && leads_with(&["or", "nor", "and"]);
        let continues_refusal = same_sentence.is_some_and(|earlier| {
            let is_unfinished = match earlier.verb {
                Some(verb) => verb + 1 == earlier.extent.end,
                None => {
                    tokens.within(earlier.extent).iter().take(3).any(|token| token.is_any(&["do", "don't", "never"]))
                }
            };
            earlier.is_negated && (carries_on || is_unfinished && !turns)
        });

        let is_condition = leads_with(&["if", "unless"]) && !leads_with(&["possible", "could", "can", "wondering"]);
        let asks_how =
            leads_with(&["how", "why", "should", "did", "whether"]) || leads_with(&["what", "who", "when"]) && has_verb;
        Clause {
            extent,
            verb: has_verb.then_some(lead.end),
            opens_sentence,
            is_marked: has_class(Class::Sequence) || has_class(Class::Addition) || leads_with(&["after", "next"]),
            is_question: has_class(Class::Question) || tokens.before(extent.end, 1).reads("?"),
            is_negated: is_refusal || continues_refusal,
            is_conditional: is_condition,
            asks_how,
            step: previous.map_or(0, |previous| self.step(lead, previous, opens_sentence, last_step)),
        }
    }

    /// Steps go up in twos, which leaves room for the earlier half of "deploy after running the tests".
    fn step(&self, lead: Extent, previous: &Clause, opens_sentence: bool, last_step: i32) -> i32 {
        let opens_with =
            |lead: Extent, words: &[&str]| self.tokens.within(lead).iter().any(|token| token.is_any(words));
        let points_back = opens_with(lead, &["that", "this", "which", "it"]);
        let previous_lead = self.lead(previous.extent.start);
        let follows_fronted = |words| {
            !opens_sentence
                && previous.opens_sentence
                && opens_with(previous_lead, words)
                && !opens_with(previous_lead, &["that", "this"])
        };
        let is_sequence = self.tokens.within(lead).iter().any(|token| token.is(Class::Sequence));
        let is_trailing = !opens_sentence && !points_back && !is_sequence;
        if is_trailing && (opens_with(lead, &["after", "once", "first"]) || follows_fronted(&["before"])) {
            previous.step - 1
        } else if is_sequence
            || opens_with(lead, &["after", "once", "next", "followed"])
            || is_trailing && opens_with(lead, &["before"])
            || follows_fronted(&["after", "once", "when"])
        {
            last_step + 2
        } else {
            previous.step
        }
    }
}

/// Words that order a request, though elsewhere they have a meaning of their own.
fn is_discourse(token: &Token) -> bool {
    token.is_any(&["first", "next", "instead", "rather", "followed", "done", "go"])
}

#[cfg(test)]
mod tests {
    use crate::compiler::prompt::tests::read;

    /// Each clause as its step, `!` if it is negated, and its text.
    fn outline(text: &str) -> String {
        let prompt = read(text);
        let clauses = prompt.clauses.iter().map(|clause| {
            format!("{}{} {}", clause.step, if clause.is_negated { "!" } else { "" }, prompt.tokens.text(clause.extent))
        });
        clauses.collect::<Vec<_>>().join("|")
    }

    #[test]
    fn clauses_split_at_connectives_and_take_their_order_from_them() {
        for expected in [
            "0 read a.txt|2 , then check b and c|2 and list d",
            "0 Get the name and email of Dr. Lee.|2 After that, print them",
            "0 say \"stop. then go and run\" twice",
            "0 deploy it|-1 after running the tests",
            "0 Before deploying it|-1 , run the tests",
            "0 leia a.txt|2 e depois apague b.txt",
        ] {
            assert_eq!(outline(&unmarked(expected)), expected);
        }
    }

    #[test]
    fn negation_covers_what_it_forbids_and_no_more() {
        for expected in [
            "0 read a.txt|0! but don't delete it|0! or move it",
            "0! Never delete it|0 , just read it",
            "0 delete a.txt|0! , not b.txt",
            "0 read it|0! without deleting it",
            "0 don't forget to save it",
            "0 find places that don't charge",
            "0! não apague a.txt",
        ] {
            assert_eq!(outline(&unmarked(expected)), expected);
        }
    }

    fn unmarked(outline: &str) -> String {
        let parts: Vec<&str> = outline.split('|').map(|clause| clause.split_once(' ').unwrap().1).collect();
        parts.join(" ").replace(" ,", ",")
    }
}
