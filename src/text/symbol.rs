//! Words and features as numbers.

/// A hash that stands for a word or a feature. It is the same on every platform, since stored weights depend on it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    #[inline(always)]
    pub fn of(name: &str) -> Self {
        Self(const_fnv1a_hash::fnv1a_hash_str_32(name))
    }

    /// The symbol of both together.
    #[inline(always)]
    pub fn with(self, detail: impl Into<u32>) -> Self {
        Self((self.0.rotate_left(13) ^ detail.into()).wrapping_mul(0x9e37_79b1))
    }
}

impl From<Symbol> for u32 {
    fn from(symbol: Symbol) -> Self {
        symbol.0
    }
}
