//! Finds the entry that describes a command, and gives each argument its role.

use super::program::{MAX_SUBCOMMAND_WORDS, Program, Role};

/// The shortest start of a long option that counts for it, as `--har` does for `--hard`.
const SHORTEST_ABBREVIATION: usize = 4;

pub(super) struct Arguments<'a> {
    pub entry: &'a Program,
    /// The operands that picked the entry.
    pub subcommand: Vec<&'a str>,
    pub values: Vec<(Role, &'a str)>,
    /// What follows a value that takes the rest.
    pub rest: &'a [String],
    flags: Vec<&'a str>,
    /// The flags of one letter.
    letters: String,
}

impl<'a> Arguments<'a> {
    pub fn of(entries: &[&'a Program], words: &'a [String]) -> Option<Self> {
        let general = entries.iter().rev().copied().find(|entry| entry.is_general());
        let leading = match entries.iter().find(|entry| entry.has_subcommand()) {
            Some(any) => Self::new(general.unwrap_or(any)).sort(general, words, MAX_SUBCOMMAND_WORDS).subcommand,
            None => Vec::new(),
        };
        entries.iter().find_map(|entry| {
            let arguments = Self::new(entry).sort(general, words, entry.run.length_in(&leading)?);
            let mut wanted = entry.when.iter().peekable();
            (wanted.peek().is_none() || wanted.any(|flag| arguments.has(flag))).then_some(arguments)
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        let abbreviates = |given: &&str| given.len() >= SHORTEST_ABBREVIATION && flag.starts_with(*given);
        match flag.strip_prefix('-') {
            Some(letter) if letter.len() == 1 => self.letters.contains(letter),
            Some(long) if long.starts_with('-') => self.flags.iter().any(|given| *given == flag || abbreviates(given)),
            _ => self.flags.contains(&flag),
        }
    }

    /// Whether the program only says what it would do.
    pub fn is_rehearsal(&self) -> bool {
        let has = |flag| self.flags.contains(&flag);
        ["--dry-run", "--dryrun", "--help", "-help"].into_iter().any(has) && !has("--no-dry-run")
    }

    pub fn with(&self, role: Role) -> impl Iterator<Item = &'a str> + Clone {
        self.values.iter().filter(move |(own, _)| *own == role).map(|(_, value)| *value)
    }

    pub fn has_any(&self, roles: &[Role]) -> bool {
        self.values.iter().any(|(role, _)| roles.contains(role))
    }

    fn new(entry: &'a Program) -> Self {
        let (subcommand, values, flags) = (Vec::new(), Vec::new(), Vec::new());
        Self { entry, subcommand, values, rest: &[], flags, letters: String::new() }
    }

    fn sort(mut self, general: Option<&Program>, words: &'a [String], subcommand_words: usize) -> Self {
        let entry = self.entry;
        let role_of = |option: &str| entry.role_of(option).or_else(|| general?.role_of(option));
        let (mut words, mut operands, mut takes_options) = (words.iter(), Vec::new(), true);
        while let Some(word) = words.next() {
            let key = word.split_inclusive('=').next().filter(|key| key.ends_with('=') && !key.starts_with('-'));
            if takes_options && word == "--" {
                takes_options = false;
                self.flags.push(word);
            } else if takes_options && word.len() > 1 && word.starts_with('-') {
                let Some((role, attached)) = self.option(word, role_of) else { continue };
                self.values.extend(attached.or_else(|| words.next().map(String::as_str)).map(|value| (role, value)));
                if role.takes_the_rest() {
                    self.rest = words.as_slice();
                    break;
                }
            } else if let Some((key, role)) = key.and_then(|key| Some((key, role_of(key)?))) {
                self.values.extend(word.strip_prefix(key).map(|value| (role, value)));
            } else if self.subcommand.len() < subcommand_words {
                self.subcommand.push(word);
            } else if let Some(role) = self.closing_role(operands.len()) {
                self.values.push((role, word));
                self.rest = words.as_slice();
                break;
            } else {
                operands.push(word.as_str());
            }
        }
        self.place(operands);
        self
    }

    /// The role of the next operand, if it takes the rest. After inline code there is no script, only arguments.
    fn closing_role(&self, place: usize) -> Option<Role> {
        let role = self.entry.operands.first.get(place).copied();
        role.filter(|role| role.takes_the_rest() && !self.has_any(&[Role::Code, Role::Shell]))
    }

    /// Notes the flags in a word. Gives the role of the value that it takes, and the value if it is in the word.
    fn option(&mut self, word: &'a str, role_of: impl Fn(&str) -> Option<Role>) -> Option<(Role, Option<&'a str>)> {
        let role_of = |option: &str| role_of(option).filter(|role| *role != Role::Flag);
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if !matches!(value, Some("false" | "none")) {
            self.flags.push(name);
        }
        if name.starts_with("--") || name.len() > "-x".len() && role_of(name).is_some() {
            return role_of(name).or(value.map(|_| Role::Argument)).map(|role| (role, value));
        }
        for (at, letter) in word.char_indices().skip(1).take_while(|(_, letter)| letter.is_ascii_alphanumeric()) {
            self.letters.push(letter);
            if let Some(role) = role_of(str::from_utf8(&[b'-', letter as u8]).unwrap_or_default()) {
                let attached = word.get(at + 1..).filter(|value| !value.is_empty());
                return Some((role, attached.map(|value| value.strip_prefix('=').unwrap_or(value))));
            }
        }
        None
    }

    fn place(&mut self, mut operands: Vec<&'a str>) {
        let spec = &self.entry.operands;
        // BSD's `sed -i ''`.
        operands.retain(|operand| !operand.is_empty() || spec.first.first() != Some(&Role::Filter));
        let is_given = |role: &Role| {
            matches!(role, Role::Pattern | Role::Filter | Role::Destination) && self.has_any(&[*role])
                || role.takes_the_rest()
        };
        let [first, last] = [&spec.first, &spec.last]
            .map(|roles| roles.iter().copied().filter(|role| !is_given(role)).collect::<Vec<_>>());
        let repeats = operands.len().saturating_sub(first.len() + last.len());
        let roles = first.into_iter().chain(std::iter::repeat_n(spec.repeated, repeats)).chain(last);
        self.values.extend(roles.zip(operands));
        self.values.extend(self.entry.default.as_deref().filter(|_| repeats == 0).map(|value| (spec.repeated, value)));
    }
}
