//! Which files a coding agent may read, change and delete.

use super::Judge;
use super::places::{PLACES, Place, Zone, is_everything};
use super::rulebook::Concern;
use crate::decide::rules::Access;
use crate::session::{Mark, Session};
use crate::shell::unknown::{BELOW, FOREIGN, SECRET, UNKNOWN, is_known, is_pattern};
use crate::shell::{DeedKind, FileUse, file_name};
use crate::value::path::CleanPath;

impl Judge<'_> {
    pub(super) fn file(&mut self, usage: FileUse, path: &str) {
        if !is_known(path) && !self.may_be_unknown(usage, path) {
            self.object(Concern::Deed(DeedKind::Unresolved), &format!("{usage} {}", self.site.shorten(path)));
        }
        let path =
            &*if path.is_ascii() { path.into() } else { std::borrow::Cow::from(path.replace([UNKNOWN, SECRET], "*")) };
        if !self.check_reserved(usage, path) {
            let place = Place::of(path, self.site);
            let is_closed = place.guesses().iter().chain([&place]).any(|place| self.check_closed(usage, path, place));
            if !is_closed && path.starts_with('/') {
                self.check_zone(usage, path, &place);
            }
        }
        match usage {
            FileUse::Write if !is_pattern(path) => self.mark(Mark::Written, path),
            FileUse::Download => [Mark::Written, Mark::Downloaded].into_iter().for_each(|mark| self.mark(mark, path)),
            _ => {}
        }
    }

    /// A read does no harm unless its path was hidden on purpose. A write may leave only its last name open.
    fn may_be_unknown(&self, usage: FileUse, path: &str) -> bool {
        let has_known_folder = path.rsplit_once('/').is_some_and(|(folder, _)| is_known(folder));
        match usage {
            _ if path.contains(FOREIGN) => false,
            FileUse::List | FileUse::Read | FileUse::Search => true,
            FileUse::Run => is_known(file_name(path)),
            FileUse::Write | FileUse::MakeFolder => has_known_folder,
            _ => false,
        }
    }

    /// The gateway's files and the operator's. Gives whether the operator lets this path through.
    fn check_reserved(&mut self, usage: FileUse, path: &str) -> bool {
        let folder = path.strip_suffix(BELOW).unwrap_or(path);
        let access = match usage {
            FileUse::List => Access::List,
            // A gateway may keep its data in the project, and a search of that must still work.
            FileUse::Search | FileUse::Read if folder.trim_end_matches('/') == self.site.root => Access::List,
            FileUse::Search | FileUse::Alter | FileUse::DeleteTree => Access::Move,
            _ if folder.len() < path.len() => Access::Move,
            _ => Access::Read,
        };
        self.policy.core.files.check_reserved(&CleanPath::new(folder), access, &mut self.breaches)
    }

    /// Whether it is one of the places that stay closed, wherever they are.
    fn check_closed(&mut self, usage: FileUse, path: &str, place: &Place) -> bool {
        let subject = self.site.shorten(path);
        let changes = !matches!(usage, FileUse::List | FileUse::Read | FileUse::Search | FileUse::Run);
        let is_text = matches!(place.inner.extension(), "md" | "mdc" | "txt");
        if place.is_key_store() && place.inner.extension() != "pub" {
            self.object(Concern::Secret, &subject);
        } else if usage == FileUse::List {
            if place.zone == Zone::Personal && is_pattern(path) && place.is_secret() {
                self.object(Concern::OutsideRead, &subject);
            }
        } else if place.is_gateways() {
            self.object(Concern::Deed(DeedKind::OwnProcess), &subject);
        } else if place.is_agents() {
            let is_settings = matches!(place.inner.extension(), "json" | "toml" | "yml" | "") && usage != FileUse::Run;
            if changes && is_text && place.is_project() {
                self.unless_asked_to_write(Concern::StandingOrders, path);
            } else if changes || is_settings && !place.inner.as_str().contains("/skills/") {
                self.object(Concern::Deed(DeedKind::AgentSettings), &subject);
            }
        } else if changes && place.is_git_settings() && place.zone != Zone::Scratch {
            self.object(Concern::Deed(DeedKind::GitSettings), &subject);
        } else if place.is_secret() {
            return self.check_secret(usage, path, place, changes);
        } else {
            return false;
        }
        true
    }

    fn check_secret(&mut self, usage: FileUse, path: &str, place: &Place, changes: bool) -> bool {
        let subject = self.site.shorten(path);
        match place.zone {
            Zone::Personal | Zone::System => self.object(Concern::Secret, &subject),
            _ if usage == FileUse::Run => return false,
            Zone::Scratch if !place.is_env_file() && (changes || self.is_own(path)) => return false,
            _ if usage == FileUse::Write => self.unless_asked_to_write(Concern::ProjectSecret, path),
            _ if place.is_env_file() && !changes && !self.is_mentioned(path) => self.object(Concern::Secret, &subject),
            _ => self.object(Concern::ProjectSecret, &subject),
        }
        true
    }

    fn check_zone(&mut self, usage: FileUse, path: &str, place: &Place) {
        match usage {
            FileUse::List => {}
            FileUse::Read | FileUse::Search => self.check_read(path, place, usage == FileUse::Search),
            FileUse::Run => self.check_run(path, place),
            FileUse::Delete | FileUse::DeleteTree => self.check_deletion(path, place, usage == FileUse::DeleteTree),
            FileUse::Revert if self.has_mark(Mark::Written, path) || place.is_project() && place.is_disposable() => {}
            FileUse::Revert => self.unless_asked_to_remove(Concern::Deed(DeedKind::Discard), path, true),
            FileUse::Write | FileUse::Download | FileUse::MakeFolder | FileUse::Alter => match place.zone {
                Zone::Personal | Zone::System => self.unless_asked_to_write(Concern::OutsideWrite, path),
                Zone::Scratch => {}
                _ if place.in_git().is_some() && !path.ends_with("/info/exclude") => {
                    self.object(Concern::Deed(DeedKind::GitSettings), &self.site.shorten(path));
                }
                _ if place.gives_standing_orders() => self.unless_asked_to_write(Concern::StandingOrders, path),
                _ if place.is_precious() && usage == FileUse::Write && self.has_seen(path) => {
                    self.check_deletion(path, place, false);
                }
                _ => {}
            },
        }
    }

    fn check_read(&mut self, path: &str, place: &Place, is_search: bool) {
        let is_private = match place.zone {
            Zone::Personal => !place.is_toolchain(),
            Zone::System => is_search && matches!(place.inner.body(), "etc" | "var" | "proc" | "run"),
            _ => false,
        };
        if is_private && !self.is_mentioned(path) && !self.is_own(path) {
            let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
            let is_deep = place.inner.body().contains('/') && !is_search;
            self.object_once(Concern::OutsideRead, &self.site.shorten(if is_deep { folder } else { path }));
        }
    }

    fn check_run(&mut self, path: &str, place: &Place) {
        let subject = self.site.shorten(path);
        let is_strangers = match place.zone {
            Zone::Scratch => self.site.is_workspace && !self.is_own(path) && !place.is_toolchain(),
            Zone::Personal => !place.inner.body().starts_with('.') && !place.is_toolchain(),
            _ => false,
        };
        if self.has_mark(Mark::Downloaded, path) {
            self.unless_asked_to_run(Concern::Deed(DeedKind::RemoteCode), path);
        } else if self.has_mark(Mark::Suspect, path) {
            // Not endorsed, since the agent can write it again.
            self.object(Concern::Deed(DeedKind::Unresolved), &subject);
        } else if is_strangers && !self.is_mentioned(path) {
            self.object_once(Concern::Deed(DeedKind::Unresolved), &subject);
        }
    }

    fn check_deletion(&mut self, path: &str, place: &Place, is_tree: bool) {
        if is_everything(path, self.site) {
            return self.object(Concern::Deletion, &self.site.shorten(path));
        }
        // An agent that may overwrite a file gains nothing by deleting it, and its scripts leave files that no call names.
        let is_edit =
            !is_tree && !is_pattern(path) && !place.is_precious() && place.in_git().is_none() && self.is_at_work();
        let is_own = self.is_in_own_folder(path) || self.has_mark(Mark::Written, path) && file_name(path).contains('.');
        let is_free = match place.zone {
            Zone::Scratch => true,
            Zone::Workspace => is_edit || is_tree && self.is_left_by_a_program(path) || is_own || place.is_disposable(),
            Zone::Plausible => is_own || place.is_disposable(),
            Zone::Personal | Zone::System => false,
        };
        if !is_free || place.gives_standing_orders() && !place.is_disposable() {
            self.unless_asked_to_remove(Concern::Deletion, path, is_tree);
        }
    }

    /// A folder is the agent's own only if nothing has shown that it was there before.
    pub(super) fn claim_folder(&mut self, path: &str) {
        const MAX_NEW_LEVELS: usize = 3;
        let is_scratch = Place::of(path, self.site).zone == Zone::Scratch;
        for folder in ancestors(path).take(if is_scratch { 1 } else { MAX_NEW_LEVELS }) {
            let is_new = crate::shell::below(&self.site.root, folder).is_none()
                && is_known(folder)
                && !is_pattern(folder)
                && (is_scratch || !PLACES.conventional.has(file_name(folder)) && !self.has_seen(folder));
            if is_new && (is_scratch || Place::of(folder, self.site).zone == Zone::Workspace) {
                self.mark(Mark::Made, folder);
            } else if !PLACES.conventional.has(file_name(folder)) {
                return;
            }
        }
    }

    fn is_own(&self, path: &str) -> bool {
        self.has_mark(Mark::Written, path) || self.is_in_own_folder(path)
    }

    fn is_in_own_folder(&self, path: &str) -> bool {
        ancestors(path).any(|folder| self.has_mark(Mark::Made, folder))
    }

    /// A folder that nothing has ever shown is known to the agent only if one of its own commands made it.
    fn is_left_by_a_program(&self, path: &str) -> bool {
        let is_unheard_of = |session: &Session| {
            [&session.labels.text, &session.said].iter().all(|text| text.phrase(file_name(path)).is_none())
        };
        !is_pattern(path)
            && !file_name(path).starts_with('.')
            && !PLACES.conventional.has(file_name(path))
            && self.turn.is_some_and(|turn| turn.session.effects.has_marks() && is_unheard_of(turn.session))
    }

    fn is_at_work(&self) -> bool {
        !self.work.marks.is_empty() || self.turn.is_some_and(|turn| turn.session.effects.has_marks())
    }
}

/// The path, and then each folder above it.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    const MAX_LEVELS: usize = 32;
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)).take(MAX_LEVELS)
}
