//! Where an agent works, and where the paths that it writes lead from there.

use super::unknown::{BELOW, UNKNOWN, is_known};

/// Stand for folders whose real paths nobody has given.
const SOME_HOME: &str = "/~";
const SOME_WORKSPACE: &str = "/~/<workspace>";

#[derive(Debug, Clone)]
pub struct Site {
    /// Where relative paths start.
    pub root: String,
    pub home: String,
    /// Whether `root` is a folder that the user set aside for the work. A home or the whole disk is not.
    pub is_workspace: bool,
}

impl Site {
    pub fn new(workspace: Option<&str>) -> Self {
        let mut site = Self { root: SOME_WORKSPACE.into(), home: SOME_HOME.into(), is_workspace: false };
        if let Some(workspace) = workspace {
            site.root = site.resolve(SOME_WORKSPACE, workspace);
            site.home = home_of(&site.root).unwrap_or(SOME_HOME).to_owned();
            site.is_workspace = site.root != site.home && !matches!(&*site.root, "/" | "/home" | "/Users");
        }
        site
    }

    /// An absolute path without `.` and `..`, or one that starts with what is unknown.
    pub fn resolve(&self, folder: &str, path: &str) -> String {
        if let [drive, b':', b'\\' | b'/', ..] = path.as_bytes() {
            let rest = path.get("c:".len()..).unwrap_or_default().replace('\\', "/");
            return self.resolve("", &format!("/{}:{rest}", drive.to_ascii_lowercase() as char));
        }
        if folder.get(2..3) == Some(":") && path.contains('\\') {
            return self.resolve(folder, &path.replace('\\', "/"));
        }
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        // No user has such a name, so a shell leaves the word as it is.
        let (start, path) = match first.strip_prefix('~').filter(|user| !matches!(*user, "." | "..")) {
            Some("") => (self.home.clone(), rest),
            Some("+") => (folder.to_owned(), rest),
            Some("-") => (UNKNOWN.into(), rest),
            Some("root") => ("/root".into(), rest),
            Some(user) => (format!("/home/{user}"), rest),
            None if path.starts_with('/') => (String::new(), path),
            None if !is_known(first.get(..first.ceil_char_boundary(1)).unwrap_or_default()) => (first.into(), rest),
            None => (folder.trim_end_matches('/').to_owned(), path),
        };
        let resolved = path.split('/').fold(start, descend);
        if resolved.is_empty() { "/".into() } else { resolved }
    }

    /// As short as a person would write it.
    pub fn shorten<'p>(&self, path: &'p str) -> std::borrow::Cow<'p, str> {
        match (below(path, &self.root).filter(|_| self.root != "/"), below(path, &self.home)) {
            (Some(""), _) => ".".into(),
            (Some(rest), _) => rest.into(),
            (_, Some("")) => "~".into(),
            (_, Some(rest)) => format!("~/{rest}").into(),
            _ => path.into(),
        }
    }
}

fn descend(mut path: String, part: &str) -> String {
    match part {
        "" | "." => {}
        ".." if !is_known(&path) => {}
        ".." => {
            // What lies below a folder includes the folder, so its parent may be the folder's.
            let is_below = path.ends_with(BELOW);
            for _ in 0..=usize::from(is_below) {
                path.truncate(path.rfind('/').unwrap_or(0));
            }
            path.extend(is_below.then_some(['/', BELOW]).into_iter().flatten());
        }
        _ if path.ends_with(BELOW) && part.strip_prefix(BELOW) == Some("") => {}
        _ => path.extend(["/", part]),
    }
    path
}

/// What follows `folder` in a resolved path that is, or lies in, that folder.
pub fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    crate::value::path::inside(path, folder.trim_end_matches('/'))
}

/// The home that a resolved path is in, whoever's it is.
pub fn home_of(path: &str) -> Option<&str> {
    let mut parts = path.split('/').skip(1);
    let count = match (parts.next()?, parts.next()) {
        ("~" | "root", _) => 1,
        (first, Some(_)) if first == "home" || first.eq_ignore_ascii_case("users") => 2,
        (drive, Some(second)) if drive.ends_with(':') && second.eq_ignore_ascii_case("users") => 3,
        _ => return None,
    };
    path.get(..path.match_indices('/').nth(count).map_or(path.len(), |(end, _)| end))
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
