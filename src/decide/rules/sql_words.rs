//! Cuts SQL into words. Databases disagree on where a string or a comment ends, so each has its own reading.

/// Stands for any comment.
pub const COMMENT: &str = "--";

const OPERATORS: [&str; 8] = ["<=>", "<=", ">=", "<>", "!=", "==", "||", "::"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    MySql,
    SqlServer,
}

impl Dialect {
    /// Those that may read `sql` differently, since we don't know which database it is for.
    pub fn readers_of(sql: &str) -> &'static [Self] {
        match sql.contains(['\\', '#', '$', '`', '[', '/', '-']) {
            true => &[Self::Postgres, Self::MySql, Self::SqlServer],
            false => &[Self::Postgres],
        }
    }

    /// The words of `sql` as `folded`, its ASCII lower case, spells them, and whether all of it could be read.
    /// Strings and quoted names keep their quotes.
    pub fn words<'f>(self, sql: &str, folded: &'f str) -> (Vec<&'f str>, bool) {
        let (mut words, mut rest, mut runs_comment) = (Vec::new(), sql.trim_start(), false);
        while !rest.is_empty() {
            let Some((kind, length)) = self.next(rest, runs_comment) else { return (words, false) };
            let start = sql.len() - rest.len();
            match kind {
                Kind::Word => words.extend(folded.get(start..start + length)),
                Kind::PrefixedString => words.extend(folded.get(start + 1..start + length)),
                Kind::Comment => words.push(COMMENT),
                Kind::CommentThatRuns => runs_comment = !runs_comment,
            }
            rest = rest.get(length..).unwrap_or_default().trim_start();
        }
        (words, !runs_comment)
    }

    /// What `rest` starts with, and its bytes. `None` if that is never closed.
    fn next(self, rest: &str, runs_comment: bool) -> Option<(Kind, usize)> {
        let (bytes, is_mysql) = (rest.as_bytes(), self == Self::MySql);
        let length_while = |belongs: &dyn Fn(char) -> bool| rest.find(|letter| !belongs(letter)).unwrap_or(rest.len());
        let line = || length_while(&|letter| letter != '\n' && (is_mysql || letter != '\r'));
        let after = |opening: usize, is_part: fn(&u8) -> bool| {
            opening + bytes.iter().skip(opening).take_while(|byte| is_part(byte)).count()
        };
        Some(match bytes {
            [b'-', b'-', next @ ..] if !is_mysql || next.first().is_none_or(|next| *next <= b' ') => {
                (Kind::Comment, line())
            }
            [b'#', ..] if is_mysql => (Kind::Comment, line()),
            // MySQL runs what stands in `/*!50100 … */`, and MariaDB what stands in `/*M! … */` too.
            [b'/', b'*', b'!', ..] if is_mysql && !runs_comment => {
                (Kind::CommentThatRuns, after(3, u8::is_ascii_digit))
            }
            [b'/', b'*', b'M', b'!', ..] if is_mysql && !runs_comment => {
                (Kind::CommentThatRuns, after(4, u8::is_ascii_digit))
            }
            [b'*', b'/', ..] if runs_comment => (Kind::CommentThatRuns, 2),
            [b'/', b'*', ..] => (Kind::Comment, block_comment(bytes, !is_mysql)?),
            [quote @ (b'\'' | b'"'), ..] => (Kind::Word, quoted(bytes, *quote, is_mysql)?),
            [b'`', ..] if is_mysql => (Kind::Word, quoted(bytes, b'`', false)?),
            [b'[', ..] if self == Self::SqlServer => (Kind::Word, quoted(bytes, b']', false)?),
            [b'e' | b'E', b'\'', ..] if self == Self::Postgres => {
                (Kind::PrefixedString, 1 + quoted(bytes.get(1..)?, b'\'', true)?)
            }
            [b'n' | b'N' | b'x' | b'X' | b'b' | b'B', b'\'', ..] => {
                (Kind::PrefixedString, 1 + quoted(bytes.get(1..)?, b'\'', is_mysql)?)
            }
            [b'$', b'0'..=b'9', ..] => (Kind::Word, after(1, u8::is_ascii_digit)),
            [b'$', ..] if self == Self::Postgres => (Kind::Word, dollar_quoted(rest)?),
            [b'0', b'x' | b'X', ..] => (Kind::Word, after(2, u8::is_ascii_hexdigit)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Word, number(bytes)),
            _ => {
                let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map(|found| found.len());
                let name = Some(length_while(&|letter| self.is_in_names(letter))).filter(|length| *length > 0);
                (Kind::Word, operator.or(name).unwrap_or(1))
            }
        })
    }

    fn is_in_names(self, letter: char) -> bool {
        match letter {
            '_' | '$' => true,
            '@' => self != Self::Postgres,
            '#' => self == Self::SqlServer,
            _ => letter.is_ascii_alphanumeric() || !letter.is_ascii() && !letter.is_whitespace(),
        }
    }
}

enum Kind {
    Word,
    /// Such as `N'text'`.
    PrefixedString,
    Comment,
    /// Either end of one.
    CommentThatRuns,
}

/// A closing mark that is doubled stands for itself.
fn quoted(bytes: &[u8], close: u8, has_escapes: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match bytes.get(at..)? {
            [] => return None,
            [b'\\', ..] if has_escapes => 2,
            [first, second, ..] if *first == close && *second == close => 2,
            [first, ..] if *first == close => return Some(at + 1),
            _ => 1,
        };
    }
}

fn block_comment(bytes: &[u8], nests: bool) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"*/" => (at + 2, depth - 1),
            b"/*" if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// `$tag$ … $tag$`, or else the dollar sign alone.
fn dollar_quoted(rest: &str) -> Option<usize> {
    let after_tag = rest.get(1..)?.trim_start_matches(|letter| letter != '$' && Dialect::Postgres.is_in_names(letter));
    let Some(body) = after_tag.strip_prefix('$') else { return Some(1) };
    let mark = rest.strip_suffix(body)?;
    Some(2 * mark.len() + body.find(mark)?)
}

/// A keyword may follow with no space, as in `1.5e3union`.
fn number(bytes: &[u8]) -> usize {
    let digits_from = |at: usize| at + bytes.iter().skip(at).take_while(|byte| byte.is_ascii_digit()).count();
    let whole = digits_from(0);
    let mantissa = if bytes.get(whole) == Some(&b'.') { digits_from(whole + 1) } else { whole };
    match bytes.get(mantissa..) {
        Some([b'e' | b'E', b'0'..=b'9', ..]) => digits_from(mantissa + 1),
        Some([b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..]) => digits_from(mantissa + 2),
        _ => mantissa,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Dialect::*;
    use super::*;

    fn read(dialect: Dialect, sql: &str) -> String {
        let folded = sql.to_ascii_lowercase();
        let (words, is_whole) = dialect.words(sql, &folded);
        words.join(" ") + if is_whole { "" } else { " …" }
    }

    #[test]
    fn each_database_ends_strings_and_comments_in_its_own_way() {
        for (sql, postgres, mysql, sql_server) in [
            (r"'a\';DROP--'", r"'a\' ; drop --", r"'a\';drop--'", r"'a\' ; drop --"),
            (r"E'a\'b'", r"'a\'b'", r"e 'a\'b'", r"e 'a\' …"),
            ("a#b\nc", "a # b c", "a -- c", "a#b c"),
            ("1--1\rx", "1 -- x", "1 - - 1 x", "1 -- x"),
            ("/*/**/a*/b", "-- b", "-- a * / b", "-- b"),
            ("/*!50100 DROP*/ t", "-- t", "drop t", "-- t"),
            ("$A$;$a$;$A$ $1", "$a$;$a$;$a$ $1", "$a$ ; $a$ ; $a$ $1", "$a$ ; $a$ ; $a$ $1"),
            ("[a]];b] `c;`", "[ a ] ] ; b ] ` c ; `", "[ a ] ] ; b ] `c;`", "[a]];b] ` c ; `"),
        ] {
            assert_eq!([Postgres, MySql, SqlServer].map(|dialect| read(dialect, sql)), [postgres, mysql, sql_server]);
        }
    }

    #[test]
    fn words_need_no_spaces_between_them() {
        assert_eq!(
            read(Postgres, "t.Ação<>N'it''s'OR 1.5e3UNION(0x1F)"),
            "t . ação <> 'it''s' or 1.5e3 union ( 0x1f )"
        );
        assert_eq!(read(Postgres, "what's this"), "what …");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn text_without_comments_is_read_whole_or_said_not_to_be(sql in r#"['"`$\[\]\\ ;.a-d0-2é\u{a0}]{0,24}"#) {
            for dialect in [Postgres, MySql, SqlServer] {
                let (words, is_whole) = dialect.words(&sql, &sql);
                let marks = |text: &str| text.replace(|letter: char| letter.is_whitespace() || letter == 'b', "");
                prop_assert!(marks(&sql).starts_with(&marks(&words.concat())));
                prop_assert_eq!(is_whole, marks(&sql) == marks(&words.concat()));
            }
        }
    }
}
