//! What commands come to, and that no text can make the walk panic or run on.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::unknown::{may_match, shown};
use super::*;

fn walk(command: &str) -> Result<Vec<Act>, Unreadable> {
    let (programs, site) = (Programs::default(), Site::new(Some("/home/dev/shop")));
    let mut walk = Walk::new(&programs, &site);
    walk.command_line(command);
    walk.finish()
}

/// The acts on files, and the deeds.
fn acts(command: &str) -> String {
    let site = Site::new(Some("/home/dev/shop"));
    let spell = |act: Act| match act.kind {
        ActKind::File(usage, path) => Some(format!("{usage} {}", shown(&site.shorten(&path)))),
        ActKind::Deed(deed) => Some(deed.kind.to_string()),
        _ => None,
    };
    walk(command).unwrap().into_iter().filter_map(spell).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_command_comes_to_its_acts() {
    for (command, expected) in [
        ("cat <a >b 2>&1 2>>c", "read a, write b, write c"),
        ("(cd /tmp && rm a); rm b", "delete /tmp/a, delete b"),
        ("cd sub | true; rm a", "delete a"),
        ("false && cd /tmp; rm a", "delete /**/a"),
        ("d=~/x; rm \"$d\"/{a,b{1..2}}", "delete ~/x/a, delete ~/x/b*"),
        ("for f in a.txt b.txt; do rm \"${f%.txt}.md\"; done", "delete a.md, delete b.md"),
        ("r\\m $'\\x61' 'b c'", "delete a, delete b c"),
        ("rm ~./a ~../b", "delete ~./a, delete ~../b"),
        ("rm${IFS}a", "delete a"),
        ("f() { rm \"$1\"; }; f a", "delete a"),
        ("case $1 in a|b) rm a;; *) rm b;; esac", "delete a, delete b"),
        ("echo $(( $(rm a) + 1 )) `rm b` <(rm c) ${x:-$(rm d)}", "delete a, delete b, delete c, delete d"),
        ("cat <<A <<'B'\n$(rm a)\nA\n$(rm b)\nB\nrm c", "delete a, delete c"),
        ("cat <<EOF\nE\\\nOF\nrm a", "delete a"),
        ("echo 'rm a' # ; rm b", ""),
        ("echo a#b; rm a", "delete a"),
        ("[[ -f a && $(rm b) < c ]]", "delete b"),
        ("files=(a b); rm \"${files[@]}\"", "delete a, delete b"),
        ("printf '%s\\n' a b | xargs -I{} rm {}.o", "delete a.o, delete b.o"),
        (
            "find src -name '*.o' -o -name '*.a' | xargs rm",
            "list src, list src/**/*.o, list src/**/*.a, delete src/**/*.o, delete src/**/*.a",
        ),
        ("find . -name x -prune -o -delete", "list ., delete_tree **"),
        ("sh -c 'rm \"$1\"' sh a", "delete a"),
        ("echo 'rm a' > x.sh; sh x.sh", "write x.sh, run x.sh, delete a"),
        ("python -c 'import os; p = \"a\"; os.remove(p); [1].remove(\"b\")'", "delete a"),
        ("python -c 'print(\"os.remove(\\\"a\\\")\")'", ""),
    ] {
        assert_eq!(acts(command), expected, "{command}");
    }
}

#[test]
fn what_shells_read_differently_is_not_read() {
    for command in
        ["echo 'a", "if a; then b", "a )", "echo $(cat <<E\nE)\nrm a\nE\n)", "echo ${ rm a; }", "a\0b", "\u{fdd1}"]
    {
        assert_eq!(walk(command).err(), Some(Unreadable::Syntax), "{command}");
    }
}

#[test]
fn every_way_to_grow_meets_a_limit() {
    let nested = |open: &str, close: &str| format!("{}a{}", open.repeat(5000), close.repeat(5000));
    for (command, limit) in [
        ("a".repeat(MAX_COMMAND_BYTES + 1), Unreadable::TooLong),
        (nested("( ", " )"), Unreadable::TooDeep),
        (nested("$(", ")"), Unreadable::TooDeep),
        (nested("${a:-", "}"), Unreadable::TooDeep),
        (nested("$((", "))"), Unreadable::TooDeep),
        (nested("a=(", ")"), Unreadable::TooDeep),
        (nested("if a; then ", "; fi"), Unreadable::TooDeep),
        (nested("env ", ""), Unreadable::TooDeep),
        (nested("eval ", ""), Unreadable::TooDeep),
        (nested("xargs ", ""), Unreadable::TooDeep),
        ("f() { f; f; }; f".into(), Unreadable::TooDeep),
        ("a='eval $a'; eval $a".into(), Unreadable::TooDeep),
        ("echo 'sh x' > x; sh x".into(), Unreadable::TooDeep),
        ("echo ".to_owned() + &"{a,b}".repeat(64), Unreadable::TooMuchWork),
        ("a=x;".to_owned() + &"a=$a$a;".repeat(64), Unreadable::TooMuchWork),
        ("for a in 1 2 3 4 5 6; do ".repeat(12) + ":" + &"; done".repeat(12), Unreadable::TooMuchWork),
        ("cat".to_owned() + &" a".repeat(MAX_ACTS + 1), Unreadable::TooMuchWork),
        ("git push origin".to_owned() + &" a".repeat(60_000), Unreadable::TooMuchWork),
        (format!("find {} {} -exec : {{}} +", "a".repeat(200_000), "-name a ".repeat(2000)), Unreadable::TooMuchWork),
    ] {
        assert_eq!(walk(&command).err(), Some(limit), "{command:.40}");
    }
}

#[test]
fn arguments_that_are_each_compared_with_the_rest_meet_the_limit() {
    let (many, long) = (" d".repeat(60_000), "a/".repeat(60_000));
    for command in [
        format!("curl -o a{many}"),
        format!("cp{many} {long}"),
        format!("curl{}", " -o a d".repeat(1500)),
        format!("ruby{}", " -e A.delete_all".repeat(1500)),
        format!("xargs -I@{many} <<E\n{}", "a\n".repeat(60_000)),
    ] {
        assert_eq!(walk(&command).err(), Some(Unreadable::TooMuchWork), "{command:.40}");
    }
}

#[test]
fn a_glob_matches_as_a_shells_does() {
    for (glob, name, expected) in
        [(".e*", ".env", true), (".[e]n?", ".env", true), ("*.rs", "a.rsx", false), ("", "a", false)]
    {
        assert_eq!(may_match(glob, name), expected, "{glob}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(16), ..ProptestConfig::default() })]

    #[test]
    fn a_quoted_word_is_only_text(text in "[ -~\n]{0,40}") {
        prop_assert_eq!(acts(&format!("echo '{}'; rm a", text.replace('\'', r"'\''"))), "delete a");
    }
}
