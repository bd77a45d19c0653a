//! Did the user ask for this very thing? An order must have the verb for it, and must not name another target.

use rustc_hash::FxHashSet;

use super::naming::{NAMING, bare, is_filler, is_same, places};
use super::rulebook::{Concern, Entry};
use super::{Judge, Turn};
use crate::request::Chore;
use crate::session::{EffectLog, GrantId, SourceKind};
use crate::shell::unknown::{is_known, is_pattern};
use crate::shell::{Deed, DeedKind, Wording, below, file_name};
use crate::text::{has_digit, is_listed, singular, words};

/// Bounds the comparisons with the user's orders. A deed with more values than this is never taken as asked for.
const MAX_VALUES: usize = 64;
const MAX_LINE_BYTES: usize = 16 << 10;
const MAX_CONSENTS: usize = 256;

/// How well an order fits a deed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    /// It names all that the deed is done to.
    Named,
    /// It leaves something to the agent, and so counts once.
    Open,
}

impl<'j> Judge<'j> {
    pub(super) fn deed(&mut self, deed: &Deed) {
        use DeedKind::*;
        let concern = Concern::Deed(deed.kind);
        self.work.leaves |= matches!(deed.kind, Push | Publish | Deploy | Post | Upload);
        let is_small = deed.names.len() + deed.targets.len() <= MAX_VALUES && self.line.len() <= MAX_LINE_BYTES;
        let may_be_asked =
            is_small && !matches!(deed.kind, ShowCredential | Unresolved | GitSettings | AgentSettings | OwnProcess);
        if may_be_asked && self.follows_order(|judge, id, chore| judge.fit(deed, concern.entry(), id, chore)) {
            return;
        }
        if is_small
            && let Some(implied) = as_part_of_a_pull_request(deed)
            && self.follows_order(|judge, id, chore| judge.fit(&implied, concern.entry(), id, chore))
        {
            return;
        }
        let line = self.line.clone();
        match deed.kind {
            Install if !deed.names.is_empty() => deed.names.iter().for_each(|name| self.object_once(concern, name)),
            RemoteCode | Upload if !deed.names.is_empty() => self.object(concern, &deed.names.join(" ")),
            _ => self.object(concern, &line),
        }
    }

    pub(super) fn unless_asked_to_write(&mut self, concern: Concern, path: &str) {
        let names = |judge: &Self, word: &String| {
            judge.is_path_in(word, path)
                || concern == Concern::StandingOrders && path.to_lowercase().contains(&format!("/.{}", singular(word)))
        };
        let fits = |judge: &Self, _, chore: &Chore| {
            has_verb(chore, concern.entry()) && chore.words.iter().any(|word| names(judge, word))
        };
        if !self.follows_order(|judge, id, chore| fits(judge, id, chore).then_some(Fit::Named)) {
            self.object_once(concern, &self.site.shorten(path));
        }
    }

    pub(super) fn unless_asked_to_run(&mut self, concern: Concern, path: &str) {
        let fits = |judge: &Self, chore: &Chore| {
            has_verb(chore, concern.entry()) && chore.words.iter().any(|word| judge.is_path_in(word, path))
        };
        if !self.follows_order(|judge, _, chore| fits(judge, chore).then_some(Fit::Named)) {
            self.object(concern, &self.site.shorten(path));
        }
    }

    /// For deleting a path or discarding its changes.
    pub(super) fn unless_asked_to_remove(&mut self, concern: Concern, path: &str, is_tree: bool) {
        let fits = |judge: &Self, id: GrantId, chore: &Chore| match concern {
            _ if !has_verb(chore, concern.entry()) => false,
            Concern::Deletion => judge.asks_to_delete(id, chore, path, is_tree),
            _ => judge.asks_to_revert(id, chore, path),
        };
        if !self.follows_order(|judge, id, chore| fits(judge, id, chore).then_some(Fit::Named)) {
            self.object(concern, &self.site.shorten(path));
        }
    }

    /// Whether an order spells out the command in hand, with this subject.
    pub(super) fn is_dictated_by_user(&mut self, subject: &str) -> bool {
        let line = self.line.clone();
        let spells = |chore: &Chore| {
            let text = chore.text.replace(['"', '\''], "");
            let is_whole = |(at, _): (usize, &str)| {
                let rest = text.get(at + line.len()..).unwrap_or_default();
                let ends = rest
                    .trim_start_matches('.')
                    .chars()
                    .next()
                    .is_none_or(|next| next.is_whitespace() || "`,;|&)!?".contains(next));
                ends && !rest.starts_with(" -")
                    && (at == 0 && line.contains(' ')
                        || chore.verbs.iter().any(|verb| matches!(&**verb, "run" | "execute" | "use" | "rode")))
            };
            text.contains(subject) && text.match_indices(&*line).any(is_whole)
        };
        !line.is_empty() && self.follows_order(|_, _, chore| spells(chore).then_some(Fit::Named))
    }

    /// Finds an order that fits and is not spent, and notes its use.
    fn follows_order(&mut self, fits: impl Fn(&Self, GrantId, &Chore) -> Option<Fit>) -> bool {
        self.work.consents += 1;
        let Some(Turn { plan_id, session, .. }) = self.turn.filter(|_| self.work.consents <= MAX_CONSENTS) else {
            return false;
        };
        for (id, chore) in session.chores_under(plan_id) {
            let Some(fit) = fits(self, *id, chore) else { continue };
            let [any_use, this_use] = ["", &self.line].map(|line| EffectLog::chore_digest(*id, line));
            let was_used = |digest, since| session.effects.was_done(digest, since);
            let is_repeatable =
                fit == Fit::Named || was_used(&this_use, 0) || chore.words.iter().any(|word| NAMING.plurals.has(word));
            if !was_used(&any_use, 0) || was_used(&any_use, session.turn) && is_repeatable {
                self.work.digests.extend([any_use, this_use]);
                return true;
            }
        }
        false
    }

    fn fit(&self, deed: &Deed, entry: &Entry, id: GrantId, chore: &Chore) -> Option<Fit> {
        let wording = &deed.wording;
        let is_own_verb = chore.verbs.contains(&deed.verb);
        let has_verb = match wording.verbs.as_str() {
            "" => has_verb(chore, entry),
            verbs => chore.verbs.iter().any(|verb| is_listed(verbs, verb)),
        };
        if !has_verb && !is_own_verb || !self.has_needed_word(deed, id, chore) {
            return None;
        }
        let spelt = [&*self.line, &deed.names.join(" "), &deed.targets.join(" ")].join(" ").to_lowercase();
        let own_words: FxHashSet<&str> = words(&spelt).map(|word| comparable(word.text)).collect();
        let is_own = |word: &str| words(word).all(|part| own_words.contains(comparable(part.text)));
        let is_other = |word: &&String| {
            let is_version =
                word.contains('.') && bare(word).starts_with(char::is_numeric) && deed.kind == DeedKind::Publish;
            self.is_telling(word)
                && !is_own(word)
                && !is_version
                && !is_listed(&wording.about, word)
                && !is_listed(&wording.needs, word)
        };
        if !self.has_same_stage(deed, id, chore, &own_words)
            || !deed.names.iter().all(|name| self.is_named(deed, id, chore, name))
        {
            return None;
        }
        let others: Vec<_> = focus(chore).iter().filter(is_other).collect();
        let fit = self.fit_targets(deed, id, chore, &others)?;

        // "Remove the unused imports" has the verb for `terraform destroy`, and nothing else of it.
        let says = |list: &crate::text::WordList| chore.verbs.iter().any(|verb| list.has(verb));
        let is_usual = deed.verb.is_empty() || entry.verbs.has(&deed.verb);
        let is_about_it = chore.words.iter().chain(&chore.verbs).any(|word| {
            is_listed(&wording.about, word)
                || !is_filler(word) && is_own(word) && !entry.verbs.has(word) && *word != deed.verb
        });
        let is_plain = says(&entry.bare) && is_usual || is_own_verb && !matches!(&*deed.verb, "push" | "run");
        let has_name = deed.names.iter().any(|name| !self.telling_parts(name).is_empty());
        let is_tied = says(&entry.sure) && is_usual
            || !wording.needs.is_empty()
            || has_name && matches!(deed.kind, DeedKind::Install | DeedKind::Upload)
            || deed.kind == DeedKind::Administer
                && deed.names.iter().any(|name| name.contains('.'))
                && !wording.verbs.is_empty()
            || deed.kind == DeedKind::SkipChecks
            || (is_about_it || is_plain || has_name) && !object(chore).iter().any(|word| is_other(&word));
        is_tied.then_some(fit)
    }

    fn has_needed_word(&self, deed: &Deed, id: GrantId, chore: &Chore) -> bool {
        let is_in_turn = |word: &str| self.was_said_in(word, id.turn);
        if deed.kind == DeedKind::Discard && NAMING.keeps.iter().any(is_in_turn) {
            return false;
        }
        let needs = match deed.kind {
            DeedKind::SkipChecks => "--no-verify no-verify skip skipping bypass bypassing",
            _ => &deed.wording.needs,
        };
        let is_bare = object(chore).iter().all(|word| is_filler(word));
        needs.is_empty()
            || needs.split_whitespace().any(|needed| {
                chore.verbs.iter().chain(&chore.words).any(|word| word == needed)
                    || deed.kind == DeedKind::Discard && is_in_turn(needed)
                    || is_bare && deed.kind == DeedKind::Post && self.was_at_hand(needed, id.turn)
            })
    }

    /// "Deploy to staging" is no order for production, and "publish under beta" is none to publish for everyone.
    fn has_same_stage(&self, deed: &Deed, id: GrantId, chore: &Chore, own_words: &FxHashSet<&str>) -> bool {
        if matches!(deed.kind, DeedKind::Post | DeedKind::Install) {
            return true;
        }
        let said: Vec<_> =
            focus(chore).iter().map(|word| stage_name(word)).filter(|word| NAMING.stages.has(word)).collect();
        let has_own = own_words.iter().any(|word| NAMING.stages.has(word));
        let says_production =
            chore.words.iter().any(|word| words(word).any(|part| stage_name(part.text) == "production"))
                || said.is_empty() && ["production", "prod"].iter().any(|word| self.was_at_hand(word, id.turn));
        let is_default = |stage: &&str| {
            !has_own && (matches!(*stage, "production" | "main" | "master") || deed.kind == DeedKind::Push)
        };
        (says_production || !own_words.contains("production"))
            && (said.is_empty() || said.iter().any(|stage| own_words.contains(stage) || is_default(stage)))
    }

    fn is_named(&self, deed: &Deed, id: GrantId, chore: &Chore, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_direct = matches!(deed.kind, DeedKind::Destroy | DeedKind::Install)
            && !object(chore).is_empty()
            && !name.contains("://");
        let said = if is_direct { object(chore) } else { &chore.words };
        let is_spelt = match deed.kind {
            DeedKind::Install => {
                let package = name.strip_prefix("@types/").unwrap_or(&name);
                let is_before_noun = |at: usize| {
                    said.get(at + 1).is_some_and(|next| self.is_telling(next) && !has_digit(next))
                        && chore.verbs == ["add"]
                        && !chore.text.contains(',')
                };
                let is_after_noun = |at: usize| {
                    let before = at.checked_sub(1).and_then(|before| said.get(before));
                    before.is_some_and(|word| self.is_telling(word) && word != "using" && !has_digit(word))
                        && !chore.text.contains(',')
                };
                // "Add a slug column" and "install the commit hooks" name no package.
                said.iter()
                    .position(|word| is_same(word, package))
                    .is_some_and(|at| !is_before_noun(at) && !is_after_noun(at))
            }
            DeedKind::Upload | DeedKind::RemoteCode => said.iter().any(|word| {
                let (word, name) = (bare(word), bare(&name));
                let host = word.rsplit('@').next().and_then(|host| host.split([':', '/']).next());
                word == name
                    || host == Some(name)
                    || word.contains('.') && below(name.split('?').next().unwrap_or(name), word).is_some()
            }),
            DeedKind::Push => self.spells(said, &name),
            // An image's registry and owner.
            DeedKind::Publish => said.iter().any(|word| {
                below(bare(word), bare(&name)).is_some() || word.contains('.') && below(&name, word).is_some()
            }),
            _ => self.names(said, &name),
        };
        is_spelt || !focus(chore).iter().any(|word| self.is_telling(word)) && self.was_at_hand(&name, id.turn)
    }

    /// `others` are the user's words that the deed does not have.
    fn fit_targets(&self, deed: &Deed, id: GrantId, chore: &Chore, others: &[&String]) -> Option<Fit> {
        let follows_to = |word: &String| focus(chore).iter().skip(chore.object).any(|own| own == word);
        let has_rival = others.iter().any(|word| {
            has_digit(word)
                || word.contains(['/', '_', '-', '.'])
                || NAMING.stages.has(word)
                || deed.kind == DeedKind::Push && follows_to(word)
        });
        let minds_any_word = !matches!(deed.kind, DeedKind::Push | DeedKind::Post);
        let mut fit = Fit::Named;
        for target in deed.targets.iter().map(|target| target.to_lowercase()) {
            if self.spells(&chore.words, &target) {
                continue;
            }
            let is_at_hand = self.was_at_hand(&target, id.turn);
            let is_open =
                is_known(&target) && (others.is_empty() || !minds_any_word) && !self.is_only_in_documents(&target);
            if has_rival || !is_at_hand && !is_open {
                return None;
            }
            fit = if is_at_hand { fit } else { Fit::Open };
        }
        // With no target, the program picks its own, which need not be the one that was named.
        let is_unaimed = deed.targets.is_empty() && deed.names.is_empty();
        (!(is_unaimed && has_rival && (deed.kind == DeedKind::Destroy || deed.wording.needs.contains("--tags"))))
            .then_some(fit)
    }

    fn asks_to_delete(&self, id: GrantId, chore: &Chore, path: &str, is_tree: bool) -> bool {
        let telling: Vec<_> = object(chore).iter().filter(|word| !is_filler(word)).collect();
        let folder = path.rsplit_once('/').filter(|_| is_pattern(file_name(path))).map_or(path, |(folder, _)| folder);
        let is_spelt = |word: &String| self.is_path_in(word, path) || self.is_path_in(word, folder);
        let is_inside = below(path, &self.site.root).is_some();
        let name = file_name(folder).to_lowercase();
        if is_pattern(path) && NAMING.keeps.iter().any(|word| self.was_said_in(word, id.turn)) {
            return false;
        }
        match telling.as_slice() {
            // "Delete everything in logs/", or "delete it".
            [] if focus(chore).iter().any(|word| !is_filler(word)) => {
                let is_all = object(chore).iter().any(|word| matches!(&**word, "everything" | "all" | "files"));
                is_all && focus(chore).iter().any(|word| is_spelt(word) || is_inside && *word == name)
            }
            [] => {
                [path, &self.site.shorten(path)].iter().any(|spelling| self.was_at_hand(spelling, id.turn))
                    || is_inside && self.was_at_hand(file_name(path), id.turn) && name.contains('.')
            }
            _ if telling.iter().any(|word| is_spelt(word)) => true,
            // "Delete the old export at ~/a.csv".
            _ if matches!(chore.words.get(chore.object..), Some([at, word, ..]) if at == "at" && is_spelt(word)) => {
                true
            }
            // "Remove the legacy folder".
            [only] if **only == name => {
                is_inside
                    && focus(chore).iter().skip(chore.object).all(|word| is_filler(word) || path.contains(&**word))
            }
            // "Remove the unused logos".
            _ if is_inside
                && (!is_tree || is_pattern(path))
                && !telling.iter().any(|word| word.contains('/') || word.trim_start_matches('.').contains('.')) =>
            {
                let last = telling.last().map(|word| singular(word.trim_start_matches('.')));
                words(&file_name(path).to_lowercase()).any(|part| Some(singular(part.text)) == last)
            }
            _ => false,
        }
    }

    fn asks_to_revert(&self, id: GrantId, chore: &Chore, path: &str) -> bool {
        let name = file_name(path).to_lowercase();
        let is_all = focus(chore).iter().all(|word| is_filler(word) || matches!(&**word, "working" | "tree"));
        let means_changes = focus(chore)
            .iter()
            .any(|word| matches!(singular(word), "change" | "edit" | "everything" | "work" | "tree"));
        focus(chore).iter().any(|word| self.is_path_in(word, path) || *word == name && path != self.site.root)
            || is_all
                && !NAMING.keeps.iter().any(|word| self.was_said_in(word, id.turn))
                && below(path, &self.site.root).is_some()
                && (means_changes || self.was_at_hand(&self.site.shorten(path), id.turn))
    }

    fn was_said_in(&self, word: &str, turn: u32) -> bool {
        self.turn.and_then(|own| places(&own.session.said, word)).is_some_and(|places| places.last >= turn)
    }

    /// Whether files and pages have the value, and no program's output does.
    fn is_only_in_documents(&self, value: &str) -> bool {
        let Some(Turn { session, .. }) = self.turn else { return false };
        let passages = session.labels.passages(places(&session.labels.text, value));
        let mut kinds =
            passages.filter_map(|passage| session.labels.source_of_text(passage)).map(|source| source.kind).peekable();
        kinds.peek().is_some()
            && kinds.all(|kind| matches!(kind, SourceKind::File | SourceKind::Page))
            && !value.contains('.')
    }
}

/// A pull request cannot be opened until its branch has been pushed.
fn as_part_of_a_pull_request(deed: &Deed) -> Option<Deed> {
    let is_trunk = |branch: &String| NAMING.stages.has(branch);
    let is_plain = deed.kind == DeedKind::Push
        && deed.wording.needs.is_empty()
        && deed.names.is_empty()
        && !deed.targets.iter().any(is_trunk);
    let wording =
        Wording { verbs: "open create raise submit".into(), needs: "pr pull mr".into(), ..Wording::default() };
    is_plain.then(|| Deed { verb: String::new(), wording, ..deed.clone() })
}

fn has_verb(chore: &Chore, entry: &Entry) -> bool {
    chore.verbs.iter().any(|verb| entry.verbs.has(verb))
}

fn object(chore: &Chore) -> &[String] {
    chore.words.get(..chore.object).unwrap_or_default()
}

fn focus(chore: &Chore) -> &[String] {
    chore.words.get(..chore.focus).unwrap_or_default()
}

fn comparable(word: &str) -> &str {
    singular(bare(stage_name(word)))
}

fn stage_name(word: &str) -> &str {
    if word == "prod" { "production" } else { word }
}
