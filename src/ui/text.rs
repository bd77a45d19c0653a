//! Shows other people's text as what it is.

use maud::{Markup, html};
use unicode_security::{MixedScript, skeleton};

use crate::text::is_invisible;

/// Unicode counts it as a symbol, and fonts draw nothing for it.
const BRAILLE_BLANK: char = '\u{2800}';

/// The text, with the code point of each character that would not show or would reorder its neighbours.
///
/// `bdi` keeps right-to-left text from reordering the page's own words around it.
pub fn visible(text: &str) -> Markup {
    // A carriage return is unusual only where it stands alone.
    let text = text.replace("\r\n", "\n");
    html! {
        bdi {
            @for (shown, hidden) in runs(&text) {
                (shown)
                @if !hidden.is_empty() {
                    span.invisible title="Invisible characters" {
                        @for letter in hidden.chars() { (format!("⟨U+{:04X}⟩", u32::from(letter))) }
                    }
                }
            }
        }
    }
}

/// The first letter that passes for a Latin one inside a word of mixed alphabets.
pub fn look_alike(text: &str) -> Option<char> {
    let passes_for_latin = |letter: &char| {
        !letter.is_ascii() && skeleton(letter.encode_utf8(&mut [0; 4])).all(|shape| shape.is_ascii_alphabetic())
    };
    text.split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_ascii() && !word.is_single_script())
        .find_map(|word| word.chars().find(passes_for_latin))
}

/// Whether it can stand in an address as it is.
pub fn is_plain_id(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Such as `1 step` or `3 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Splits a text into pairs: a run that shows, and the run after it that does not.
fn runs(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (shown, after) = rest.split_at(rest.find(is_hidden).unwrap_or(rest.len()));
        let (hidden, after) = after.split_at(after.find(|letter| !is_hidden(letter)).unwrap_or(after.len()));
        (!std::mem::replace(&mut rest, after).is_empty()).then_some((shown, hidden))
    })
}

fn is_hidden(letter: char) -> bool {
    let is_unusual_space = letter.is_whitespace() && !matches!(letter, ' ' | '\n' | '\t');
    is_invisible(letter) || is_unusual_space || letter == BRAILLE_BLANK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_would_not_show_is_named_and_the_rest_is_left_alone() {
        for (text, expected) in [
            ("", ""),
            ("ação שלום\tok\r\n", "ação שלום\tok\n"),
            ("<b>&", "&lt;b&gt;&amp;"),
            ("a\u{202e}fdp.exe", "a[⟨U+202E⟩]fdp.exe"),
            ("\u{200b}\u{e0041}a\0", "[⟨U+200B⟩⟨U+E0041⟩]a[⟨U+0000⟩]"),
            ("a\rb\u{2028}c\u{a0}d\u{2800}", "a[⟨U+000D⟩]b[⟨U+2028⟩]c[⟨U+00A0⟩]d[⟨U+2800⟩]"),
        ] {
            let marked = visible(text).into_string();
            let marked = marked.replace(r#"<span class="invisible" title="Invisible characters">"#, "[");
            assert_eq!(marked.replace("</span>", "]"), format!("<bdi>{expected}</bdi>"));
        }
    }

    #[test]
    fn only_a_borrowed_letter_is_a_look_alike() {
        assert_eq!(look_alike("ana@ex\u{430}mple.com"), Some('\u{430}'));
        for ordinary in ["ana@example.com", "São João", "привет Ana", "iPhoneを買う", "10 µm", "ışık"] {
            assert_eq!(look_alike(ordinary), None, "{ordinary}");
        }
    }
}
