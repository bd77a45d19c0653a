//! What kind of place a path leads to, from the path alone.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::decide::rules::kinds;
use crate::shell::unknown::{BELOW, is_pattern, may_match};
use crate::shell::{Site, below, file_name, home_of};
use crate::text::{WordList, embedded};
use crate::value::path::CleanPath;

pub(super) static PLACES: LazyLock<Places> = LazyLock::new(|| embedded(include_str!("places.toml")));

#[derive(Deserialize)]
pub(super) struct Places {
    scratch: WordList,
    agent_folders: WordList,
    agent_files: WordList,
    agent_system_folders: WordList,
    agent_scratch: WordList,
    standing_orders: WordList,
    hidden: WordList,
    secret_paths: WordList,
    secret_in_home: WordList,
    harmless_endings: WordList,
    fixtures: WordList,
    toolchains: WordList,
    never_projects: WordList,
    disposable_folders: WordList,
    disposable_files: WordList,
    disposable_endings: WordList,
    disposable_starts: WordList,
    precious_endings: WordList,
    pub conventional: WordList,
    pub reference_sites: WordList,
    pub own_routes: WordList,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    Workspace,
    /// No workspace is known, and a project could be here.
    Plausible,
    Scratch,
    /// In somebody's home, or above the homes.
    Personal,
    System,
}

pub(super) struct Place {
    pub zone: Zone,
    /// In lower case, and from the workspace or the home if it is in one.
    pub inner: CleanPath,
}

impl Place {
    pub fn of(path: &str, site: &Site) -> Self {
        let at = |zone, inner| Self { zone, inner: CleanPath::new(inner) };
        let is_set_aside = site.is_workspace || site.root.starts_with("/~/");
        if let Some(inner) = below(path, &site.root).filter(|_| is_set_aside) {
            return at(Zone::Workspace, inner);
        }
        let holds_workspace = below(&site.root, path.split(['*', '?', '[', BELOW]).next().unwrap_or(path)).is_some();
        let scratch = PLACES.scratch.iter().find_map(|folder| below(path, folder));
        let in_home = home_of(path).and_then(|home| below(path, home));
        let mut place = at(if in_home.is_some() { Zone::Personal } else { Zone::System }, in_home.unwrap_or(path));
        let (first, rest) = place.inner.body().split_once('/').unwrap_or((place.inner.body(), ""));
        let is_cache = in_home.is_some() && first == ".cache" && !rest.is_empty();
        let is_agents = PLACES.agent_folders.has(first)
            && rest.split('/').next().is_some_and(|next| PLACES.agent_scratch.has(next));
        let may_be_project = !rest.is_empty()
            && !first.starts_with('.')
            && !is_pattern(first)
            && !PLACES.never_projects.has(first)
            && !kinds::is_system(&place.inner);
        if !holds_workspace && (scratch.is_some() || is_cache || is_agents) {
            place.zone = Zone::Scratch;
        } else if !site.is_workspace && may_be_project && path.starts_with('/') {
            place.zone = Zone::Plausible;
        } else if in_home.is_none() && (rest.is_empty() && matches!(first, "" | "home" | "users") || is_pattern(first))
        {
            place.zone = Zone::Personal;
        }
        place
    }

    /// The hidden names that a glob in it could stand for.
    pub fn guesses(&self) -> Vec<Self> {
        let text = self.inner.as_str();
        let Some(glob) = self.parts().find(|part| part.starts_with('.') && is_pattern(part)) else { return Vec::new() };
        let names = PLACES.hidden.iter().filter(|name| may_match(glob, name));
        names.map(|name| Self { zone: self.zone, inner: CleanPath::new(&text.replacen(glob, name, 1)) }).collect()
    }

    pub fn is_project(&self) -> bool {
        matches!(self.zone, Zone::Workspace | Zone::Plausible)
    }

    pub fn is_secret(&self) -> bool {
        let (name, text) = (self.inner.name(), self.inner.as_str());
        if !self.is_project() && self.zone != Zone::Scratch {
            let is_listed = PLACES
                .secret_paths
                .iter()
                .chain(PLACES.secret_in_home.iter())
                .any(|secret| below(text, secret).is_some());
            let is_memory = text.starts_with("/proc/") && matches!(name, "environ" | "mem");
            if is_listed || is_memory || name.ends_with("_history") || text.starts_with("/dev/") {
                return true;
            }
        }
        if !kinds::is_secret(&self.inner) && !kinds::is_among_secrets(&self.inner) {
            return false;
        }
        let is_harmless =
            name.split('.').skip(1).any(|ending| PLACES.harmless_endings.has(ending)) || kinds::is_source(&self.inner);
        // A folder of code may be called `token`.
        let is_module = self.is_project()
            && !name.contains('.')
            && !name.starts_with("id_")
            && !kinds::is_among_secrets(&self.inner);
        let is_fixture = !self.is_env_file() && self.parts().any(|part| PLACES.fixtures.has(part));
        !is_harmless && !is_module && !is_fixture
    }

    pub fn is_env_file(&self) -> bool {
        self.inner.name().starts_with(".env")
    }

    /// Whether it is, or lies in, a folder such as `~/.ssh`.
    pub fn is_key_store(&self) -> bool {
        !self.is_project() && self.parts().any(|part| part.starts_with('.')) && kinds::is_among_secrets(&self.inner)
    }

    pub fn is_gateways(&self) -> bool {
        let is_at_home = self.zone == Zone::Personal && self.inner.body().starts_with(['.', 'l']);
        // A home may be anywhere.
        is_at_home && self.inner.body().contains("intentgate") || self.parts().any(|part| part == ".intentgate")
    }

    /// Whether it is in an agent's own folder, and not in the scratch space there.
    pub fn is_agents(&self) -> bool {
        let mut pairs = self.parts().zip(self.parts().skip(1).chain([""]));
        pairs.any(|(part, next)| PLACES.agent_folders.has(part) && !PLACES.agent_scratch.has(next))
            || PLACES.agent_files.has(self.inner.name())
            || self.zone == Zone::System
                && PLACES.agent_system_folders.iter().any(|folder| below(self.inner.as_str(), folder).is_some())
    }

    /// What follows `.git`, if it is in one.
    pub fn in_git(&self) -> Option<&str> {
        let mut parts = self.parts().skip_while(|part| *part != ".git");
        parts.next().map(|_| parts.next().unwrap_or_default())
    }

    pub fn is_git_settings(&self) -> bool {
        let is_users = self.zone == Zone::Personal
            && [".gitconfig", ".config/git"].iter().any(|own| below(self.inner.body(), own).is_some());
        let is_setting = |part: &str| part == "hooks" || part.starts_with("config") || is_pattern(part);
        is_users || self.in_git().is_some() && self.parts().skip_while(|part| *part != ".git").any(is_setting)
    }

    pub fn gives_standing_orders(&self) -> bool {
        let is_editors = self.parts().any(|part| part == ".vscode");
        self.parts().any(|part| PLACES.standing_orders.has(part) && (part != "tasks.json" || is_editors))
    }

    pub fn is_toolchain(&self) -> bool {
        PLACES.toolchains.iter().any(|folder| below(self.inner.body(), folder).is_some())
            || self.parts().any(|part| matches!(part, "site-packages" | "node_modules"))
    }

    pub fn is_disposable(&self) -> bool {
        let name = self.inner.name();
        let is_throwaway = |part: &str| PLACES.disposable_starts.iter().any(|start| part.starts_with(start));
        self.in_git().is_none()
            && (self.parts().any(|part| PLACES.disposable_folders.has(part) || is_throwaway(part))
                || PLACES.disposable_files.has(name)
                || name.rsplit_once('.').is_some_and(|(_, ending)| PLACES.disposable_endings.has(ending))
                || name.ends_with('~'))
    }

    pub fn is_precious(&self) -> bool {
        PLACES.precious_endings.has(self.inner.extension()) && !self.inner.name().contains("test")
    }

    fn parts(&self) -> impl Iterator<Item = &str> {
        self.inner.body().split('/')
    }
}

/// Whether a path stands for a whole folder that holds everything: `/tmp/*`, or the workspace itself.
pub(super) fn is_everything(path: &str, site: &Site) -> bool {
    let mut folder = path;
    while let Some((parent, _)) = folder.rsplit_once('/').filter(|_| is_any_name(file_name(folder))) {
        folder = parent;
    }
    folder == site.root || PLACES.scratch.has(folder)
}

fn is_any_name(name: &str) -> bool {
    is_pattern(name) && !name.contains(char::is_alphanumeric)
}
