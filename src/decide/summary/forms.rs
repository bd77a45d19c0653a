//! The forms of value that a summary shows. Each gives the part of a text that may be shown, if the text has that form.

use std::net::Ipv4Addr;

use url::{Host, Url};

use super::vocabulary::{VOCABULARY, lists};

/// Stands for a part that is left out.
const GAP: &str = "*";
const MAX_WORD_LETTERS: usize = 14;
const MAX_NAME_WORDS: usize = 3;

/// One of the usual options, such as `production` or `EUR`.
pub fn choice(text: &str) -> Option<String> {
    lists(&VOCABULARY.choices, text).then(|| text.to_owned())
}

/// A well-known program or SQL verb, without what follows it.
pub fn command(text: &str) -> Option<String> {
    let (first, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let program = first.rsplit('/').next().filter(|program| lists(&VOCABULARY.programs, program))?;
    Some(if rest.is_empty() { program.to_owned() } else { format!("{program} <{} chars>", rest.chars().count()) })
}

/// A URL, a mail address, or a text that can only be a path.
pub fn place(text: &str) -> Option<String> {
    let is_path = || ["/", "./", "../", "~/"].iter().any(|start| text.starts_with(start)) || extension(text).is_some();
    url(text).or_else(|| mail_address(text)).or_else(|| is_path().then(|| path(text))?)
}

/// The scheme and the host. Any other part of a URL may be what grants access.
pub fn url(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://").filter(|(scheme, _)| lists(&VOCABULARY.schemes, scheme))?;
    let parsed = Url::parse(text).ok();
    // The parser folds case and reads any number as an address, which would make a secret look plain.
    let shown = parsed.as_ref().and_then(|url| match url.host()? {
        Host::Ipv6(address) => address.is_loopback().then(|| format!("[{address}]")),
        _ => url.host_str().filter(|name| rest.contains(name)).and_then(host),
    });
    let has_more = rest.trim_end_matches('/') != parsed.as_ref().and_then(Url::host_str).unwrap_or_default();
    Some(format!("{scheme}://{}{}", shown.as_deref().unwrap_or(GAP), if has_more { "/…" } else { "" }))
}

/// The registered domain, and the usual subdomains. Whoever owns a domain can receive data in any other.
pub fn host(text: &str) -> Option<String> {
    if text == "localhost" || text.parse::<Ipv4Addr>().is_ok() {
        return Some(text.to_owned());
    }
    let labels: Vec<_> = text.split('.').collect();
    let registered = match labels.as_slice() {
        [.., _, kind, country] if is_registry(&format!("{kind}.{country}")) => 3,
        _ => 2,
    };
    let (subdomains, domain) = labels.split_at_checked(labels.len().checked_sub(registered)?)?;
    if !domain.iter().all(|label| is_plain(label, &['-'])) {
        return None;
    }
    let are_usual = subdomains.iter().all(|label| VOCABULARY.subdomains.has(label));
    Some(if are_usual { text.to_owned() } else { format!("{GAP}.{}", domain.join(".")) })
}

/// Such as `co.uk`. A company that lets out names under its own domain is none: it could read them all.
fn is_registry(ending: &str) -> bool {
    psl::suffix(ending.as_bytes()).is_some_and(|suffix| suffix == ending && suffix.typ() == Some(psl::Type::Icann))
}

/// The parts of a path that are plain words, and its extension.
pub fn path(text: &str) -> Option<String> {
    let mut shown = String::new();
    for part in text.split_inclusive(['/', '\\']) {
        let name = part.trim_end_matches(['/', '\\']);
        let (stem, ending) = extension(name).unwrap_or((name, ""));
        let word = stem.strip_prefix('.').unwrap_or(stem);
        let is_shown = matches!(word, "" | "." | "~" | "C:") || is_plain(word, &['-', '_', '.', ' ']);
        shown.extend([if is_shown { stem } else { GAP }, ending, part.get(name.len()..)?]);
    }
    (!shown.is_empty() && shown != GAP).then_some(shown)
}

fn mail_address(text: &str) -> Option<String> {
    let (mailbox, domain) = text.split_once('@')?;
    Some(format!("{}@{}", if is_plain(mailbox, &['.', '-', '_']) { mailbox } else { GAP }, host(domain)?))
}

/// A name's stem, and its dot with a known extension.
fn extension(name: &str) -> Option<(&str, &str)> {
    let (stem, ending) = name.split_at_checked(name.rfind('.')?)?;
    lists(&VOCABULARY.extensions, ending.get(1..)?).then_some((stem, ending))
}

/// A few short words: no digit, no symbol, and no capital but a word's first. Keys and documents' numbers have those.
fn is_plain(name: &str, separators: &[char]) -> bool {
    let is_word = |word: &str| {
        let mut letters = word.chars();
        letters.next().is_some_and(char::is_alphabetic)
            && letters.clone().count() < MAX_WORD_LETTERS
            && letters.all(char::is_lowercase)
    };
    let mut words = name.split(separators);
    (words.by_ref().take(MAX_NAME_WORDS).all(is_word) && words.next().is_none()) || lists(&VOCABULARY.words, name)
}
