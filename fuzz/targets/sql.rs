//! A statement after SQL that was read whole is seen, in every dialect.

use std::hint::black_box;

use crate::sql_words::Dialect;

const DIALECTS: [Dialect; 3] = [Dialect::Postgres, Dialect::MySql, Dialect::SqlServer];

pub fn read(input: &[u8]) {
    let sql = &*String::from_utf8_lossy(input);
    black_box(DIALECTS.map(|dialect| dialect.words(sql, sql)));
}

pub fn check(input: &[u8]) {
    let sql = &*String::from_utf8_lossy(input);
    let longer = format!("{sql}\n;drop");
    for dialect in DIALECTS {
        let (words, is_whole) = dialect.words(sql, sql);
        assert!(words.iter().all(|word| !word.is_empty()));
        let expected = ([&words[..], &[";", "drop"]].concat(), true);
        assert!(!is_whole || dialect.words(&longer, &longer) == expected, "{dialect:?}");
    }
}
