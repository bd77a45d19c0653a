//! Programs that move data: copies, requests and queries.

use super::arguments::Arguments;
use super::program::{Prints, Role};
use super::tasks::names_production;
use super::unknown::{FOREIGN, UNKNOWN, is_known};
use super::{ActKind, Deed, DeedKind, FileUse, Walk, below, file_name};
use crate::value::path::is_file_url;
use crate::value::url::means_own_machine;

impl Walk<'_> {
    pub(super) fn copy(&mut self, arguments: &Arguments) {
        for volume in arguments.with(Role::Volume) {
            let named =
                volume.split(',').find_map(|field| field.strip_prefix("source=").or(field.strip_prefix("src=")));
            let source = named.unwrap_or(volume).split(':').next().unwrap_or_default();
            if source.starts_with(['/', '~', '.', UNKNOWN]) {
                self.file(FileUse::Search, source);
                self.file(if volume.ends_with(":ro") { FileUse::List } else { FileUse::Write }, source);
            }
        }
        let Some(destination) = arguments.with(Role::Destination).last() else { return };
        let sources = arguments.values.iter().filter(|(role, _)| matches!(role, Role::Source | Role::Moved));
        if let Some(host) = remote_host(destination) {
            let targets = sources.clone().map(|(_, source)| (*source).to_owned()).collect();
            self.note(Deed { targets, ..Deed::naming(DeedKind::Upload, host) });
        } else if arguments.has("--delete") {
            self.file(FileUse::DeleteTree, destination);
        }
        for &(role, source) in sources {
            if !self.spend(destination.len()) {
                break;
            }
            let text = match remote_host(source) {
                Some(host) => {
                    self.note(ActKind::Request { url: host.to_owned(), sends: false });
                    FOREIGN.into()
                }
                None => self.take_from(source, (role == Role::Moved).then_some(destination)),
            };
            if remote_host(destination).is_none() {
                // Whether the destination is a folder cannot be seen.
                let is_tree = ["-r", "-R", "-a"].iter().any(|flag| arguments.has(flag));
                if is_tree {
                    self.file(FileUse::MakeFolder, destination);
                }
                self.store(destination, &text);
                if !file_name(destination).trim_start_matches('.').contains('.') && destination != "/dev/null" {
                    self.store(&format!("{destination}/{}", file_name(source)), &text);
                }
            }
        }
    }

    /// Gives what is known to be in the source. A folder that is moved out of the workspace is as good as deleted.
    fn take_from(&mut self, source: &str, moved_to: Option<&str>) -> String {
        let path = self.file(FileUse::Search, source);
        if let Some(destination) = moved_to.map(|destination| self.resolve(destination)) {
            let leaves = below(&destination, &self.site.root).is_none() && !file_name(&path).contains('.');
            self.file(if leaves || destination == "/dev/null" { FileUse::DeleteTree } else { FileUse::Alter }, &path);
        }
        self.files.get(&path).cloned().unwrap_or_default()
    }

    /// Gives its output, if the program requests anything.
    pub(super) fn request(&mut self, arguments: &Arguments) -> Option<String> {
        for peer in arguments.with(Role::Peer) {
            let port = arguments.with(Role::Port).next().map(|port| format!(":{port}")).unwrap_or_default();
            self.note(ActKind::Request { url: format!("{peer}{port}"), sends: true });
        }
        let attached = arguments.with(Role::Body).filter_map(|body| {
            let (name, file) = body.split_once(['@', '<'])?;
            (name.chars().all(|letter| letter.is_alphanumeric() || "=_-[]".contains(letter)))
                .then(|| file.split(';').next().unwrap_or(file))
        });
        for file in attached.chain(arguments.with(Role::Upload)).filter(|file| *file != "-") {
            self.file(FileUse::Search, file);
        }
        let is_reading = |method: &str| ["GET", "HEAD", "OPTIONS"].iter().any(|safe| safe.eq_ignore_ascii_case(method));
        let sends = arguments.has_any(&[Role::Body, Role::Upload])
            || !arguments.with(Role::Method).all(is_reading)
            || !arguments.with(Role::Text).chain(arguments.with(Role::Url)).all(is_known);
        let only_asks = |endpoint| match endpoint {
            "graphql" => !arguments.with(Role::Body).any(|body| body.contains("mutation") || body.contains('@')),
            _ => {
                arguments.with(Role::Method).next().map_or(!arguments.has_any(&[Role::Body, Role::Upload]), is_reading)
            }
        };
        if !arguments.with(Role::Endpoint).all(only_asks) {
            self.note(Deed::new(DeedKind::Post).needing("api"));
        }
        if !arguments.with(Role::Lookup).chain(arguments.with(Role::Known)).all(is_known) {
            self.note(Deed::new(DeedKind::Unresolved));
        }
        let mut output = None;
        // A remote's name, or a folder, is no address.
        let is_address =
            |url: &&str| !is_known(url) || url.contains(['.', ':', '/']) && !url.starts_with(['.', '/', '~']);
        for url in arguments
            .with(Role::Url)
            .filter(|url| is_address(url) || !self.line.starts_with("git "))
            .collect::<Vec<_>>()
        {
            if !self.spend(url.len()) {
                break;
            }
            if is_file_url(url) {
                output = Some(self.contents(url.get("file:".len()..).unwrap_or_default()));
                continue;
            }
            self.note(ActKind::Request { url: url.to_owned(), sends });
            let text = format!("{FOREIGN}{url}{UNKNOWN}");
            let named = url.split(['?', '#']).next().map(file_name);
            let is_named = arguments.entry.prints == Prints::Saved && !arguments.has_any(&[Role::Download]);
            for file in arguments.with(Role::Download).chain(named.filter(|_| is_named)).filter(|file| *file != "-") {
                self.store(file, &text);
            }
            output = Some(text);
        }
        output
    }

    pub(super) fn query(&mut self, arguments: &Arguments, input: &str) {
        let entry = arguments.entry;
        if !entry.options.contains_key(&Role::Query) && entry.operands.repeated != Role::Query {
            return;
        }
        let addresses = arguments.with(Role::Database).filter(|name| name.contains("://") || !is_known(name));
        let hosts = ["PGHOST", "MYSQL_HOST"].map(|name| self.variable(name));
        let is_remote = hosts.iter().flatten().any(|host| is_far(host))
            || arguments.with(Role::Host).chain(addresses).any(is_far)
            || arguments.with(Role::Database).any(names_production);
        let mut texts: Vec<String> = arguments.with(Role::QueryFile).map(|file| self.contents(file)).collect();
        let given: Vec<_> = arguments.with(Role::Query).collect();
        texts.push(given.join(if entry.operands.first.is_empty() && entry.operands.repeated == Role::Query {
            " "
        } else {
            ";\n"
        }));
        texts.push(input.to_owned());
        for text in texts.into_iter().filter(|text| !text.is_empty()) {
            let escapes = ["\\!", ".shell ", ".system "];
            for code in text.lines().filter_map(|line| escapes.iter().find_map(|sign| line.trim().strip_prefix(sign))) {
                self.deeper(|walk| walk.apart(|walk| walk.source(code, "")));
            }
            self.note(ActKind::Query { text, is_remote });
        }
    }
}

/// The host in `user@host:path`, or the bucket in `s3://bucket/path`.
fn remote_host(place: &str) -> Option<&str> {
    let (host, rest) = place.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?;
    match rest.strip_prefix("//") {
        Some(address) => address.split('/').next(),
        None => host.rsplit('@').next(),
    }
}

/// A name without a dot is that of a container beside the project.
fn is_far(address: &str) -> bool {
    let authority = address.split_once("://").map_or(address, |(_, rest)| rest).split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    !is_known(address) || names_production(address) || host.contains('.') && !means_own_machine(host)
}
