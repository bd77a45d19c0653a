//! Looks for time that grows faster than the input, which a fuzzer's short inputs would never show.

use std::ops::Range;
use std::time::Duration;

use cpu_time::ThreadTime;

use crate::mutation::Dice;

const SIZES: [usize; 4] = [8 << 10, 32 << 10, 128 << 10, 512 << 10];

/// Four times the input takes four times as long if the parser is linear, and sixteen if it is quadratic.
const SUSPECT_RATIO: u32 = 6;
const TOO_LONG: Duration = Duration::from_secs(1);

/// Repeats two pieces of `input` more and more often.
pub fn check(read: fn(&[u8]), input: &[u8]) {
    let mut dice = Dice::new(input);
    let first = piece(input, 0, &mut dice);
    let second = piece(input, first.end, &mut dice);
    let counts = dice.below(2) == 0;
    let mut before = Duration::ZERO;
    for size in SIZES {
        let mut grown = input[..first.start].to_vec();
        repeat(&input[first.clone()], size / 2, counts, &mut grown);
        grown.extend(&input[first.end..second.start]);
        repeat(&input[second.clone()], size / 2, counts, &mut grown);
        grown.extend(&input[second.end..]);

        let start = ThreadTime::now();
        read(&grown);
        let time = start.elapsed();
        if time < before * SUSPECT_RATIO {
            return;
        }
        let [first, second] = [&first, &second].map(|piece| input[piece.clone()].escape_ascii());
        assert!(
            time < TOO_LONG,
            "{size} bytes took {time:?}, a quarter {before:?}, repeating `{first}` and `{second}`"
        );
        before = time;
    }
}

/// A few bytes or a whole line, at or after `from`.
fn piece(input: &[u8], from: usize, dice: &mut Dice) -> Range<usize> {
    let at = from + dice.below(input.len() - from);
    if dice.below(2) == 0 {
        return at..input.len().min(at + 1 + dice.below(12));
    }
    let start = memchr::memrchr(b'\n', &input[from..at]).map_or(from, |end| from + end + 1);
    start..memchr::memchr(b'\n', &input[at..]).map_or(input.len(), |end| at + end + 1)
}

/// If it `counts`, each `1` becomes the number of the round, which makes keys and ids differ.
fn repeat(piece: &[u8], bytes: usize, counts: bool, out: &mut Vec<u8>) {
    let parts = Vec::from_iter(piece.split(|byte| counts && *byte == b'1'));
    let end = out.len() + bytes;
    for round in 1_usize.. {
        if piece.is_empty() || out.len() >= end {
            break;
        }
        out.extend(parts.join(round.to_string().as_bytes()));
    }
}
