//! Paths have one clean form, and the readers of other values lose no recipient and show no key.

use std::hint::black_box;

use crate::value::path::CleanPath;
use crate::value::secrets::mask;
use crate::value::{Key, addresses, decodings, parse_amount, recipients, sums};

pub fn read(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    black_box((CleanPath::readings(text).count(), Key::of(text), addresses(text).count(), recipients(text)));
    black_box((mask(text), sums(text).count(), decodings(text).count()));
}

pub fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    check_readings(text);
    check_detours(text);
    assert_eq!(Key::of(text), Key::of(&format!(" {text}\n")));
    for (span, _) in addresses(text) {
        assert_eq!(text.get(span.start..span.start + span.text.len()), Some(span.text));
    }
    assert_eq!(recipients(text).concat().matches('@').count(), text.matches('@').count(), "a recipient was lost");
    assert!(sums(text).all(|(bytes, sum)| text.get(bytes).is_some() && sum.is_finite()));
    assert!(parse_amount(text).is_none_or(f64::is_finite));

    let secret = "Zq81LmT4vXw09RbC7yHs";
    assert!(text.contains(secret) || !mask(&format!("{text} ghp_{secret}")).contains(secret), "a key was shown");
}

fn check_readings(raw: &str) {
    for path in CleanPath::readings(raw) {
        let is_name = |part: &str| !part.is_empty() && !part.ends_with(['.', ' ']);
        assert!(path.body().is_empty() || path.body().split('/').all(is_name), "{path:?}");
        assert!(!path.as_str().contains(|letter: char| letter.is_ascii_uppercase()), "{path:?}");
    }
    // What Unix makes of it, below a folder so that nothing is taken for a drive or a prefix.
    let mut names = Vec::new();
    for part in ["d"].into_iter().chain(raw.split('/')) {
        match part {
            "" | "." => {}
            ".." if names.len() == 1 => return,
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    let opened = format!("/{}/z", names.join("/"));
    let is_opened = |path| CleanPath::readings(&opened).any(|reading| reading == path);
    assert!(CleanPath::readings(&format!("/d/{raw}/z")).any(is_opened), "no reading is {opened}");
}

fn check_detours(raw: &str) {
    // Between `./` and `/`, since a name may itself look like a drive or have quotes around it.
    let path = CleanPath::new(raw);
    let (start, body) = (path.as_str().strip_suffix(path.body()).unwrap(), path.body());
    for detour in ["./", ".//", "x/../", "é\\..\\"] {
        assert_eq!(CleanPath::new(&format!("{start}{detour}{body}/")), path, "by way of {detour}");
    }
}
